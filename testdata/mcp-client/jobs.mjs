// Does six everyday jobs on a music shop with the official TypeScript client, and holds each to a budget. The argument is
// a project that `init --writable` made of a SQLite database with Chinook's tables. Given --report too, it prints what each job took.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [project, flag] = process.argv.slice(2);
const budget = { calls: 3, bytes: 5000, approvals: 1, listing: 22000 };
let spent;

async function connect(tools) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler("elicitation/create", async () => (spent.approvals++, { action: "accept", content: { approve: true } }));
  await client.connect(new StdioClientTransport({ command: "toolctl", args: ["mcp", "-C", project, "--tools", tools] }));
  return [client, JSON.stringify((await client.listTools()).tools).length];
}

const [plain, listing] = await connect("tool_belt:*");
await plain.close();
const report = flag === "--report" ? console.log : () => {};
report(`listing: ${listing} bytes`);
assert.ok(listing < budget.listing, `the listing has ${listing} bytes`);

const [client] = await connect("tool_belt:*,tool_belt:sql_query,tool_belt:sql_execute");
async function call(name, inputs) {
  const result = await client.callTool({ name: `tool_belt__${name}`, arguments: inputs });
  assert.ok(!result.isError, JSON.stringify(result.content));
  spent.calls++;
  spent.bytes += JSON.stringify(result).length;
  return result.structuredContent;
}
const step = (name, inputs) => ({ tool: `tool_belt__${name}`, inputs });
const query = (sql) => JSON.parse(execFileSync("toolctl", ["-C", project, "sql", sql, "--json"], { encoding: "utf8" })).outputs.rows;
const count = (rows) => query(`select count(*) as n from ${rows}`)[0].n;

async function job(name, work) {
  spent = { calls: 0, bytes: 0, approvals: 0 };
  await work();
  report(`${name}: ${JSON.stringify(spent)}`);
  for (const [what, used] of Object.entries(spent)) assert.ok(used <= budget[what], `${name} took ${used} ${what}`);
}

await job("revenue by country", async () => {
  const { results } = await call("entity_aggregate", { entity_type_id: "invoice", by: ["BillingCountry"], sum: ["Total"] });
  const expected = query("select BillingCountry as country, round(sum(Total), 2) as total from Invoice group by 1 order by 1");
  assert.deepEqual(results.map((row) => ({ country: row.BillingCountry, total: Number(row.sum_Total) })), expected);
});

await job("top five artists", async () => {
  const sql = `select Artist.Name, round(sum(l.UnitPrice * l.Quantity), 2) as revenue from InvoiceLine l join Track using (TrackId)
    join Album using (AlbumId) join Artist using (ArtistId) group by ArtistId order by 2 desc limit 5`;
  assert.deepEqual((await call("sql_query", { sql })).rows, query(sql));
});

await job("raise the price of Jazz", async () => {
  const isJazz = "GenreId = (select GenreId from Genre where Name = 'Jazz')";
  const { affected } = await call("sql_execute", { sql: `update Track set UnitPrice = round(UnitPrice + 0.1, 2) where ${isJazz}` });
  assert.deepEqual([affected, count("Track where UnitPrice = 1.09")], Array(2).fill(count(`Track where ${isJazz}`)));
});

await job("merge two customers", async () => {
  const invoices = count("Invoice where CustomerId in (1, 2)");
  await call("transaction", { calls: [
    step("entity_update_many", { entity_type_id: "invoice", filter: { CustomerId: 2 }, fields: { CustomerId: 1 } }),
    step("entity_delete_by_id", { entity_type_id: "customer", entity_id: "2" }),
  ] });
  assert.deepEqual([count("Invoice where CustomerId = 1"), count("Customer where CustomerId = 2")], [invoices, 0]);
});

const playlist = () => [query("select * from Playlist where PlaylistId = 1"), query("select * from PlaylistTrack where PlaylistId = 1 order by TrackId")];
const before = playlist();
await job("delete a playlist with its tracks", async () => {
  const { results } = await call("transaction", { calls: [
    step("entity_delete_many", { entity_type_id: "playlist_track", filter: { PlaylistId: 1 } }),
    step("entity_delete_by_id", { entity_type_id: "playlist", entity_id: "1" }),
  ] });
  assert.deepEqual([results[0].deleted, playlist()], [before[1].length, [[], []]]);
});

await job("take back the last change", async () => {
  const { runs } = await call("history_list", { limit: 1 });
  await call("history_undo", { run: runs[0].id });
  assert.deepEqual(playlist(), before);
});
await client.close();
console.log("ok");
