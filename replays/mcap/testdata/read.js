// Reads an MCAP file with Foxglove's channelMessages library, as a stream and through its index, and prints what it holds as JSON.
// It fails on a bad checksum, an index that disagrees with the stream, or a message that does not fit its schema.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { SceneUpdate } from "@foxglove/schemas/jsonschema.js";
import { McapIndexedReader, McapStreamReader } from "@mcap/core";
import Ajv from "ajv";
import { decompress } from "fzstd";

const bytes = readFileSync(process.argv[2]);
const decompressHandlers = { zstd: (compressed) => decompress(compressed) };
const decodeText = (data) => Buffer.from(data).toString();

const stream = new McapStreamReader({ decompressHandlers, validateCrcs: true });
stream.append(bytes);
const records = [];
for (let record; (record = stream.nextRecord()); ) records.push(record);
assert(stream.done());
const filterRecords = (type) => records.filter((record) => record.type === type);

const readable = {
  size: async () => BigInt(bytes.length),
  read: async (offset, size) => bytes.subarray(Number(offset), Number(offset + size)),
};
const reader = await McapIndexedReader.Initialize({ readable, decompressHandlers });
const collectItems = async (items) => {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
};
const formatMessages = (messages) => messages.map((m) => `${m.logTime} ${m.channelId} ${m.sequence} ${decodeText(m.data)}`).sort();

const messages = filterRecords("Message");
const { statistics } = reader;
assert.deepEqual(formatMessages(await collectItems(reader.readMessages({ validateCrcs: true }))), formatMessages(messages));
assert.deepEqual(
  [Number(statistics.messageCount), statistics.schemaCount, statistics.channelCount, statistics.chunkCount, statistics.attachmentCount],
  [messages.length, reader.schemasById.size, reader.channelsById.size, reader.chunkIndexes.length, filterRecords("Attachment").length],
);
assert.deepEqual([statistics.messageStartTime, statistics.messageEndTime], [messages[0]?.logTime ?? 0n, messages.at(-1)?.logTime ?? 0n]);
for (const [opcode, group] of reader.summaryOffsetsByOpcode) assert.equal(bytes[Number(group.groupStart)], opcode);

const validateSceneUpdate = new Ajv({ strict: false }).compile(SceneUpdate);
const topics = {};
const startTime = statistics.messageEndTime / 2n;
for (const channel of reader.channelsById.values()) {
  const schema = reader.schemasById.get(channel.schemaId);
  assert.deepEqual([channel.messageEncoding, schema.encoding, topics[channel.topic]], ["json", "jsonschema", undefined]);
  const channelMessages = messages.filter((m) => m.channelId === channel.id);
  assert.equal(Number(statistics.channelMessageCounts.get(channel.id)), channelMessages.length);
  const soughtMessages = await collectItems(reader.readMessages({ topics: [channel.topic], startTime }));
  assert.deepEqual(formatMessages(soughtMessages), formatMessages(channelMessages.filter((m) => m.logTime >= startTime)));

  // A field that the schema does not name would be invisible in a viewer.
  const forbidExtraProperties = (_, value) => (value?.type === "object" ? { ...value, additionalProperties: false } : value);
  const validate = new Ajv().compile(JSON.parse(decodeText(schema.data), forbidExtraProperties));
  topics[channel.topic] = channelMessages.map((m) => {
    const value = JSON.parse(decodeText(m.data));
    assert(validate(value), `${channel.topic}: ${decodeText(m.data)}: ${JSON.stringify(validate.errors)}`);
    assert(schema.name !== "foxglove.SceneUpdate" || validateSceneUpdate(value), JSON.stringify(validateSceneUpdate.errors));
    return { time: Number(m.logTime), value };
  });
}

const attachments = (await collectItems(reader.readAttachments())).map((a) => ({ name: a.name, text: decodeText(a.data) }));
const dataEnd = Number(reader.footer.summaryStart) - 13;
console.log(JSON.stringify({ chunks: reader.chunkIndexes.length, attachments, topics, dataEnd, dataCRC: filterRecords("DataEnd")[0].dataSectionCrc }));
