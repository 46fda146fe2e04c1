// Usage: node write_random.js FILE COMPRESSION FIRST_SEED TYPE_COUNT
// Writes a topic of a random type for each seed, with messages in both byte orders, and prints each message as a line of JSON.
// There, each primitive is the string "TYPE VALUE".
import { CdrWriter, EncapsulationKind } from "@foxglove/cdr";
import { parse } from "@foxglove/rosmsg";
import { MessageWriter } from "@foxglove/rosmsg2-serialization";
import { createRandom, joinDefinitions, writeBag } from "./bag_writer.js";

/** @typedef {{ name: string, type: string, fields?: Field[], isArray: boolean, fixedLength?: number, maxLength: number }} Field */

const [path, compression, firstSeedText, typeCountText] = process.argv.slice(2);
const primitives = "bool byte char int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64 string".split(" ");
const texts = ["", "a", "base_link", 'a "quoted" \\ text', "line\nbreak", "# = no comment"];
const specialFloats = [0, -0, NaN, Infinity, -Infinity, 0.1, 1e-30, 3e38];
let random = createRandom(0);

/** @type {(limit: number) => number} */
const drawInteger = (limit) => Math.floor(random() * limit);
/** @type {<T>(choices: T[]) => T} */
const drawElement = (choices) => choices[drawInteger(choices.length)];

/**
 * Returns the fields of a random type and its definition, and adds the types that it uses to dependencies.
 * @param {number} depth
 * @param {Record<string, string>} dependencies
 * @returns {{ fields: Field[], text: string }}
 */
function drawType(depth, dependencies) {
  /** @type {Field[]} */
  const fields = [];
  const lines = [drawElement(["# a comment = 1", "", "int32 LIMIT=5", 'string LABEL = "a # b"', "float64 RATIO = 0.5 # a constant"])];
  for (let count = drawInteger(7) + Number(depth === 0); count > 0; count--) {
    const length = 1 + drawInteger(4);
    const brackets = drawElement(["", "", "", "[]", `[${length}]`, `[<=${length}]`]);
    /** @type {Field} */
    const field = { name: `f${fields.length}`, type: drawElement(primitives), isArray: brackets !== "", maxLength: length };
    field.fixedLength = brackets === `[${length}]` ? length : undefined;
    let spelling = field.type === "string" ? drawElement(["string", "string<=40"]) : field.type;
    let defaultValue = { bool: "true", string: '"a=b # c"' }[field.type] ?? "1";
    if (depth < 3 && random() < 0.3) {
      const nested = drawType(depth + 1, dependencies);
      const name = `Type${Object.keys(dependencies).length}`;
      dependencies[`random/${name}`] = nested.text;
      field.fields = nested.fields;
      spelling = drawElement([name, `random/${name}`]);
    } else if (field.isArray) {
      defaultValue = `[${Array(length).fill(defaultValue.replace("#", "")).join(", ")}]`;
    }
    const suffix = drawElement(["", "  # a comment", field.fields ? "" : ` ${defaultValue}`]);
    lines.push(`${spelling}${brackets} ${field.name}${suffix}`);
    fields.push(field);
  }
  return { fields, text: lines.join("\n") };
}

/** @type {(type: string) => boolean | string | number | bigint} */
function drawPrimitive(type) {
  if (type === "bool") {
    return random() < 0.5;
  } else if (type === "string") {
    return drawElement(texts);
  } else if (type.startsWith("float")) {
    const value = random() < 0.3 ? drawElement(specialFloats) : (random() - 0.5) * 10 ** (drawInteger(40) - 20);
    return type === "float32" ? Math.fround(value) : value;
  }
  const bitCount = Number(type.replace(/\D/g, "") || 8);
  const bits = drawElement([-1n, 1n << BigInt(bitCount - 1), (BigInt(drawInteger(2 ** 32)) << 32n) | BigInt(drawInteger(2 ** 32))]);
  const value = type.startsWith("int") ? BigInt.asIntN(bitCount, bits) : BigInt.asUintN(bitCount, bits);
  return bitCount === 64 ? value : Number(value);
}

/**
 * Returns a random message and its printed form, and writes it to cdr. MessageWriter itself writes only little-endian messages.
 * @param {Field[]} fields
 * @param {CdrWriter} cdr
 * @returns {{ value: unknown, printed: unknown }}
 */
function drawMessage(fields, cdr) {
  /** @type {Record<string, unknown>} */
  const value = {};
  /** @type {Record<string, unknown>} */
  const printed = {};
  if (fields.length === 0) {
    cdr.uint8(0);
  }
  for (const field of fields) {
    const length = field.isArray ? (field.fixedLength ?? drawInteger(field.maxLength + 1)) : 1;
    if (field.isArray && field.fixedLength === undefined) {
      cdr.sequenceLength(length);
    }
    const elements = Array.from({ length }, () => {
      if (field.fields) {
        return drawMessage(field.fields, cdr);
      }
      const primitive = drawPrimitive(field.type);
      const method = ["bool", "byte", "char"].includes(field.type) ? "uint8" : field.type;
      Reflect.get(cdr, method).call(cdr, typeof primitive === "boolean" ? Number(primitive) : primitive);
      return { value: primitive, printed: `${field.type} ${Object.is(primitive, -0) ? "-0" : primitive}` };
    });
    value[field.name] = field.isArray ? elements.map((element) => element.value) : elements[0].value;
    printed[field.name] = field.isArray ? elements.map((element) => element.printed) : elements[0].printed;
  }
  return { value, printed };
}

await writeBag(path, compression, 4 << 10, async (addTopic) => {
  let logTime = 0n;
  for (let seed = Number(firstSeedText); seed < Number(firstSeedText) + Number(typeCountText); seed++) {
    random = createRandom(seed);
    /** @type {Record<string, string>} */
    const dependencies = {};
    const { fields, text } = drawType(0, dependencies);
    const definition = joinDefinitions(text, dependencies);
    const writeMessage = await addTopic(`/seed${seed}`, "random/msg/Root", definition);
    const encoder = new MessageWriter(parse(`MSG: random/Root\n${definition}`, { ros2: true }));
    for (let i = 0; i < 3; i++) {
      const bigEndian = new CdrWriter({ kind: EncapsulationKind.CDR_BE });
      const { value, printed } = drawMessage(fields, bigEndian);
      for (const data of [encoder.writeMessage(value), bigEndian.data]) {
        await writeMessage(logTime++, data);
        console.log(JSON.stringify({ topic: `/seed${seed}`, message: printed }));
      }
    }
  }
});
