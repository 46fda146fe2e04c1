// Writes MCAP files with libraries that share no code with Bridle.
import { open } from "node:fs/promises";
import zstd from "@foxglove/wasm-zstd";
import { McapWriter } from "@mcap/core";
import { FileHandleWritable } from "@mcap/nodejs";
import lz4 from "lz4js";

/** @type {Record<string, (data: Uint8Array) => Uint8Array>} */
const compressors = {
  zstd: (data) => zstd.compress(data, 1),
  lz4: (data) => Uint8Array.from(lz4.compress(data)),
};

/**
 * Joins message definitions as a ros2msg schema does.
 * @param {string} root The fields of the top-level type.
 * @param {Record<string, string>} dependencies The fields of each type that it uses, by name.
 * @returns {string}
 */
export function joinDefinitions(root, dependencies) {
  const sections = Object.entries(dependencies).map(([name, fields]) => `${"=".repeat(80)}\nMSG: ${name}\n${fields}`);
  return [root, ...sections].join("\n") + "\n";
}

/**
 * @callback AddTopic
 * @param {string} topic
 * @param {string} typeName
 * @param {string} definition
 * @returns {Promise<(logTime: bigint, data: Uint8Array) => Promise<void>>} The function that writes a message on the topic.
 */

/**
 * Creates the bag at path, whose content writeTopics adds.
 * @param {string} path
 * @param {string} compression "none", "zstd" or "lz4".
 * @param {number} chunkSize In bytes.
 * @param {(addTopic: AddTopic) => Promise<void>} writeTopics
 * @returns {Promise<void>}
 */
export async function writeBag(path, compression, chunkSize, writeTopics) {
  await zstd.isLoaded;
  const file = await open(path, "w");
  const compress = compressors[compression];
  const writer = new McapWriter({
    writable: new FileHandleWritable(file),
    chunkSize,
    compressChunk: compress && ((data) => ({ compression, compressedData: compress(data) })),
  });
  await writer.start({ profile: "ros2", library: "@mcap/core" });
  await writeTopics(async (topic, name, definition) => {
    const schemaId = await writer.registerSchema({ name, encoding: "ros2msg", data: new TextEncoder().encode(definition) });
    const channelId = await writer.registerChannel({ topic, schemaId, messageEncoding: "cdr", metadata: new Map() });
    return (logTime, data) => writer.addMessage({ channelId, sequence: 0, logTime, publishTime: logTime, data });
  });
  await writer.end();
  await file.close();
}

/**
 * Returns a seeded generator of numbers from 0 up to 1.
 * @param {number} seed
 * @returns {() => number}
 */
export function createRandom(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}
