// The official MCP client, driven by lines of JSON. Each has a token, and a tool with its arguments or nothing
// to list the tools. Each request goes to the next of the gateways.
const { createInterface } = require("node:readline");
const sdk = require("@modelcontextprotocol/client");

const [mode, ...gateways] = process.argv.slice(2);
let requests = 0;
let bytes = 0;

async function inTurns(url, init) {
  const response = await fetch(String(url).replace(gateways[0], gateways[requests++ % gateways.length]), init);
  bytes = (await response.clone().arrayBuffer()).byteLength;
  return response;
}

const clients = new Map();

async function clientFor(token) {
  if (!clients.has(token)) {
    const client = new sdk.Client({ name: "test", version: "1" }, { versionNegotiation: { mode: mode === "legacy" ? mode : { pin: mode } } });
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    await client.connect(new sdk.StreamableHTTPClientTransport(new URL(`${gateways[0]}/mcp`), { requestInit, fetch: inTurns }));
    await client.listTools(); // after which it holds each result to its tool's output schema
    clients.set(token, client);
  }
  return clients.get(token);
}

async function answer({ token, tool, args, discover }) {
  if (discover) {
    return sdk.discoverOAuthProtectedResourceMetadata(`${gateways[0]}/mcp`);
  }
  const client = await clientFor(token);
  return tool ? client.callTool({ name: tool, arguments: args }) : client.listTools(undefined, { cacheMode: "refresh" });
}

(async () => {
  for await (const line of createInterface({ input: process.stdin })) {
    const result = await answer(JSON.parse(line)).catch((error) => ({ thrown: String(error) }));
    console.log(JSON.stringify({ result, bytes }));
  }
  process.exit();
})();
