// Drives "bridle mcp" with the reference client, in a copy of examples/flows.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

async function connect(...flags) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: "bridle", args: ["mcp", "--library", "kept", "--key", "key", ...flags] }));
  return client;
}

let client = await connect("--data", "invoices.csv", "--tool", "stamp=echo '{\"number\": 7}'");
const listToolNames = async () => (await client.listTools()).tools.map((tool) => tool.name).sort();

async function callTool(name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(!result.isError, JSON.stringify(result));
  return result.structuredContent;
}

async function expectRefusal(name, args, reason) {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(result.isError, JSON.stringify(result));
  assert.match(result.content[0].text, reason);
  return result.structuredContent;
}

assert.deepEqual(await listToolNames(), ["describe", "propose", "why"]);
assert.match((await callTool("describe", { text: "the approved total" })).prompt, /amount: decimal/);

// A query is refused, corrected from its hint, and called.
const draft = 'rows | filter(status == "approved") | sum(amont)';
const { errors } = await expectRefusal("propose", { name: "total", source: draft }, /no column amont/);
assert.deepEqual(await listToolNames(), ["describe", "propose", "why"]);
await callTool("propose", { name: "total", source: draft.replace("amont", errors[0].hint.match(/mean (\w+)/)[1]) });
const answer = await callTool("total", {});
assert.deepEqual([answer.status, answer.value, answer.model_calls], ["DERIVED", "1600.45", 0]);
assert.equal((await callTool("why", { flow: "total" })).answer.derivation.length, 3);

// So is a procedure, from its counterexample.
const double = "procedure double input n: int 0..9 output m: int 0..17 task t { reads n writes m = 2 * n }";
assert.deepEqual((await expectRefusal("propose", { source: double }, /fits/)).errors[0].example, { n: 9 });
await callTool("propose", { source: double.replace("17", "18") });
const run = await callTool("double", { n: 9 });
assert.deepEqual(run.outputs, { m: 18 });
assert.equal((await callTool("why", { run: run.run })).entries.at(-1).name, "completed");
await expectRefusal("double", { n: 10 }, /must be int 0..9/);

await callTool("propose", { source: fs.readFileSync("inspector.bridle", "utf8") });
assert.equal((await callTool("inspector", { person: 5, orders: ["halt"] })).action, "stop");

// The owner's tool runs, and a human's step waits for the owner.
await callTool("propose", { source: 'procedure ticket output number: int 0..9 task stamp by external { writes number } task sign by human { hears "ok" }' });
assert.deepEqual((await callTool("ticket", {})).waiting.phrases, ["ok"]);

// What the owner did not name is inaccessible, although it is in the same directory.
await expectRefusal("propose", { name: "peek", source: 'rows | join("customers.csv", customer == id) | count' }, /no table customers.csv/);
await expectRefusal("propose", { name: "peek", source: "rows | count", table: "customers.csv" }, /named no table/);
await expectRefusal("total", { table: "customers.csv" }, /named no table/);
await expectRefusal("describe", { table: "customers.csv" }, /named no table/);
await expectRefusal("propose", { source: "procedure peek task t { calls square passes x = 1 }" }, /library has no flow square/);
await expectRefusal("propose", { source: "procedure peek task t by external { calls date }" }, /owner has not named/);
await expectRefusal("propose", { name: "../peek", source: "rows | count" }, /cannot name a flow/);
await expectRefusal("propose", { name: "total", source: "rows | count" }, /has a flow named total/);
await expectRefusal("why", { run: "../../claims" }, /a run's id/);

fs.appendFileSync("kept/double.flow", "\n# edited");
await expectRefusal("double", { n: 1 }, /double is refused: it was edited/);
await client.close();

// The library persists after the server exits, and the permission to read a table does not.
client = await connect("--read-only");
assert.deepEqual(await listToolNames(), ["describe", "inspector", "ticket", "total", "why"]);
await expectRefusal("total", {}, /named no table/);
await expectRefusal("ticket", {}, /needs the tool stamp/);
await client.close();
