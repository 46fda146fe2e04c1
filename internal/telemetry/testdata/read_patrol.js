// Usage: node read_patrol.js FILE TOPIC...
// Reads and decodes the given topics by the file's index, and prints the number of messages. It is the benchmark's peer.
import { open } from "node:fs/promises";
import { parse } from "@foxglove/rosmsg";
import { MessageReader } from "@foxglove/rosmsg2-serialization";
import { McapIndexedReader } from "@mcap/core";
import { FileHandleReadable } from "@mcap/nodejs";
import { loadDecompressHandlers } from "@mcap/support";

const [path, ...topics] = process.argv.slice(2);
const file = await open(path);
const reader = await McapIndexedReader.Initialize({ readable: new FileHandleReadable(file), decompressHandlers: await loadDecompressHandlers() });
/** @type {Map<number, MessageReader>} */
const decoders = new Map();
for (const channel of reader.channelsById.values()) {
  const definition = new TextDecoder().decode(reader.schemasById.get(channel.schemaId)?.data);
  decoders.set(channel.id, new MessageReader(parse(definition, { ros2: true })));
}
let messageCount = 0;
for await (const message of reader.readMessages({ topics })) {
  decoders.get(message.channelId)?.readMessage(message.data);
  messageCount++;
}
await file.close();
console.log(messageCount);
