// The TypeScript SDK's client, with its own OAuth flow, steered by one command a line.
// Arguments: the MCP URL and the callback URL. Each command is answered with a line of JSON.
import { createInterface } from "node:readline";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, callback] = process.argv.slice(2);
const saved = {};

/** @type {import("@modelcontextprotocol/sdk/client/auth.js").OAuthClientProvider} */
const authProvider = {
  redirectUrl: callback,
  clientMetadata: {
    client_name: "SDK client",
    redirect_uris: [callback],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "none",
  },
  state: () => "the-state",
  clientInformation: () => saved.client,
  saveClientInformation: (client) => void (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => void (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
  redirectToAuthorization: (to) => void (saved.authorize = to.href),
  invalidateCredentials: (what) => void delete saved[what],
};
const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });

const commands = {
  /** @param {string} name */
  async call(name) {
    const client = new Client({ name: "sdk", version: "1" });
    try {
      await client.connect(transport());
      const { tools } = await client.listTools();
      return { tools: tools.map((tool) => tool.name), result: await client.callTool({ name, arguments: { word: "hello" } }) };
    } finally {
      await client.close();
    }
  },
  /** @param {string} returnedTo */
  finish: (returnedTo) => transport().finishAuth(new URL(returnedTo).searchParams.get("code")),
  // The next call then meets the same 401 as after an hour.
  spoil: () => void (saved.tokens.access_token = "spoiled"),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [command, argument] = line.split(" ");
  let answer;
  try {
    answer = await commands[command](argument);
  } catch (error) {
    answer = error instanceof UnauthorizedError ? { authorize: saved.authorize } : { error: String(error), cause: error.cause?.message, status: error.code };
  }
  console.log(JSON.stringify({ ...answer, tokens: saved.tokens }));
}
