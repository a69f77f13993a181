// Drives approval with the official TypeScript client. The arguments are a project that sets `approve: modifying`,
// and the revision of the protocol to speak.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [project, revision] = process.argv.slice(2);
const version = revision < "2026" ? { supportedProtocolVersions: [revision] } : { versionNegotiation: { mode: { pin: revision } } };

// connect returns a client whose person answers each question with what `person` returns for its text.
async function connect(person) {
  const client = new Client({ name: "test", version: "1" }, { ...version, capabilities: person ? { elicitation: { form: {} } } : {} });
  if (person) {
    client.setRequestHandler("elicitation/create", async ({ params }) => {
      assert.deepEqual(params.requestedSchema.properties, { approve: { type: "boolean", title: "Run this call" } });
      assert.deepEqual(params.requestedSchema.required, ["approve"]);
      const action = await person(params.message);
      return action === "accept" ? { action, content: { approve: true } } : { action };
    });
  }
  await client.connect(new StdioClientTransport({ command: "toolctl", args: ["mcp", "-C", project] }));
  assert.equal(client.getNegotiatedProtocolVersion(), revision);
  await client.listTools(); // from now on it checks results against their schemas
  return client;
}

const create = (client, title) =>
  client.callTool({ name: "tool_belt__entity_create", arguments: { entity_type_id: "node", bundle: "page", fields: { title } } });
const text = (result) => result.content.map((part) => part.text).join("\n");
const shell = (...args) => execFileSync("toolctl", ["-C", project, ...args], { encoding: "utf8", stdio: "pipe" });
const titles = () => JSON.parse(shell("run", "tool_belt:entity_list", "entity_type_id=node", "--json")).outputs.results.map((row) => row.title).sort();

for (const [action, kept] of [["decline", []], ["cancel", []], ["accept", ["accept"]]]) {
  const questions = [];
  const client = await connect((question) => (questions.push(question), action));
  const result = await create(client, action);
  assert.equal(Boolean(result.isError), action !== "accept", text(result));
  assert.equal(questions.length, 1);
  assert.match(questions[0], new RegExp(`create node .*\\n +title +${action}`));
  assert.deepEqual(titles(), kept);
  await client.close();
}

{
  // Both wait at once, while the shell writes. Each gets its own answer, in the opposite order.
  const answer = {};
  const both = gate();
  const client = await connect((question) => new Promise((resolve) => {
    answer[question.match(/title: (\w+)/)[1]] = resolve;
    if (answer.first && answer.second) both.open();
  }));
  const [first, second] = [create(client, "first"), create(client, "second")];
  await both.opened;
  shell("run", "tool_belt:entity_create", "entity_type_id=node", "bundle=page", "fields.title=shell");
  answer.second("accept");
  assert.ok(!(await second).isError);
  answer.first("decline");
  assert.match(text(await first), /declined/);
  assert.deepEqual(titles(), ["accept", "second", "shell"]);
  await client.close();
}

{
  // The client goes away while the person decides.
  const asked = gate();
  const client = await connect(() => (asked.open(), new Promise(() => {})));
  const server = client.transport.pid;
  create(client, "abandoned").catch(() => {});
  await asked.opened;
  await client.close();
  assert.throws(() => process.kill(server, 0), /ESRCH/);
  assert.deepEqual(titles(), ["accept", "second", "shell"]);
}

{
  const client = await connect();
  assert.match(text(await create(client, "unasked")), /toolctl run tool_belt:entity_create entity_type_id=node bundle=page .*unasked/);
  assert.deepEqual((await client.callTool({ name: "hello", arguments: {} })).structuredContent, { message: "Done.", stdout: "hello\n" });
  await client.close();
}

console.log("ok");

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}
