// Runs oidc-provider on loopback. Its one argument is the JSON of the Go package's settings.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";

/** @type {{Port: number, AccessSeconds: number, Clients: object[] | null}} */
const settings = JSON.parse(process.argv[2]);
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

/** @param {string} account */
const email = (account) => ({ email: `${account}@example.com`, email_verified: account !== "unverified" });

const provider = new Provider(`http://127.0.0.1:${settings.Port}`, {
  clients: settings.Clients ?? [],
  jwks: { keys: [{ ...key, kid: randomUUID() }] },
  cookies: { keys: [randomUUID()] },
  scopes: ["openid", "offline_access", "mcp"],
  claims: { email: ["email", "email_verified"] },
  findAccount: (_ctx, sub) => ({ accountId: sub, claims: () => ({ sub, ...email(sub) }) }),
  extraTokenClaims: (_ctx, token) => email(token.accountId),
  issueRefreshToken: (_ctx, client) => client.grantTypeAllowed("refresh_token"),
  rotateRefreshToken: true,
  ttl: { AccessToken: settings.AccessSeconds },
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      enabled: true,
      useGrantedResource: () => true,
      getResourceServerInfo: (_ctx, audience) => ({ audience, scope: "mcp", accessTokenFormat: "jwt" }),
    },
  },
});
provider.on("server_error", (_ctx, error) => console.error(error));

const serve = provider.callback();
createServer(async (req, res) => {
  if (!req.url?.startsWith("/interaction/")) return serve(req, res);
  // This takes the place of a person who signs in and agrees to everything.
  const { params } = await provider.interactionDetails(req, res);
  const accountId = String(req.headers["x-account"] ?? "alice");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope ?? "openid");
  if (params.resource) grant.addResourceScope(params.resource, "mcp");
  await provider.interactionFinished(req, res, { login: { accountId }, consent: { grantId: await grant.save() } });
}).listen(settings.Port, "127.0.0.1");
