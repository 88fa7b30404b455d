// Runs steps through the TypeScript SDK's client, and prints a line of JSON for
// each: its result or error, and what the server asked or reported meanwhile.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CreateMessageRequestSchema, ElicitRequestSchema, ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

/**
 * @typedef {object} Job
 * @property {string} [url]
 * @property {string[]} [command]
 * @property {string} [root] A directory to offer as the client's root.
 * @property {string} [until] Text for which each step is repeated.
 * @property {[string, object][]} steps Methods of Client, with their parameters.
 */

/** @type {Job} */
const job = JSON.parse(process.argv[2]);
const capabilities = { sampling: {}, elicitation: {}, ...(job.root && { roots: { listChanged: true } }) };
const client = new Client({ name: "e2e", version: "1" }, { capabilities });

/** @type {object[]} */
const meanwhile = [];

/**
 * @param {object} schema
 * @param {object} result
 */
function answer(schema, result) {
  client.setRequestHandler(schema, (request) => {
    meanwhile.push(request);
    return result;
  });
}

answer(CreateMessageRequestSchema, { role: "assistant", model: "m", content: { type: "text", text: "Sampled." } });
answer(ElicitRequestSchema, { action: "accept", content: { name: "Ada" } });
if (job.root) answer(ListRootsRequestSchema, { roots: [{ uri: `file://${job.root}` }] });

const transport = job.url
  ? new StreamableHTTPClientTransport(new URL(job.url))
  : new StdioClientTransport({ command: job.command[0], args: job.command.slice(1), env: process.env });
// The client loses a tick that is read together with the result, so ticks are taken from its transport.
transport.onmessage = (message) => {
  if (message.method === "notifications/progress") meanwhile.push({ ...message.params, progressToken: undefined });
};
await client.connect(transport);
if (job.root) await client.sendRootsListChanged();

for (const [method, params] of job.steps) {
  let line;
  do {
    const pending = method === "callTool" ? client.callTool(params, undefined, { onprogress() {} }) : client[method](params);
    const outcome = await Promise.resolve(pending).catch(({ code, message }) => ({ code, failure: message }));
    line = JSON.stringify({ outcome, meanwhile: meanwhile.splice(0) });
  } while (!line.includes(job.until ?? ""));
  console.log(line);
}
await client.close();
