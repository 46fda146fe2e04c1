// Checks a condition against a policy's names, and compiles it to a function of one tick. An unknown value is null.
import { ConditionError, newUnsupportedError, parseSource } from "./parser.js";
import { add, compare, divide, divideRoundingDown, findMaximum, findMinimum, findRemainder, multiply, negate, parseDecimal, subtract } from "./rational.js";

/**
 * TickValues is an element of valueEncoder.ticks. Objects holds the current object of each loop variable.
 * @typedef {[number, string[], ...any[]]} TickValues
 * @typedef {Map<string, (string | null)[]>} Objects
 * @typedef {{type: string, evaluate: (tick: TickValues, objects: Objects) => any}} Compiled
 * @typedef {{schema: import("./data.js").Schema, loops: Map<string, import("./data.js").Variable[]>}} Scope
 * @typedef {import("./parser.js").Syntax} SyntaxNode
 */

const FIRST_VALUE_INDEX = 2;

/** The operations on numbers: the count of operands, or 0 for two or more, the result's type, and the function. @type {Map<string, [number, string, (...operands: any[]) => any]>} */
const NUMBER_OPERATIONS = new Map(
  /** @type {[string, [number, string, (...operands: any[]) => any]][]} */ ([
    ["+", [2, "number", add]],
    ["-", [2, "number", subtract]],
    ["*", [2, "number", multiply]],
    ["/", [2, "number", divide]],
    ["%", [2, "number", findRemainder]],
    ["div", [2, "number", divideRoundingDown]],
    ["<", [2, "bool", (a, b) => compare(a, b) < 0]],
    ["<=", [2, "bool", (a, b) => compare(a, b) <= 0]],
    [">", [2, "bool", (a, b) => compare(a, b) > 0]],
    [">=", [2, "bool", (a, b) => compare(a, b) >= 0]],
    ["abs", [1, "number", (a) => findMaximum(a, negate(a))]],
    ["clamp", [3, "number", (a, low, high) => findMinimum(findMaximum(a, low), high)]],
    ["min", [0, "number", (...operands) => operands.reduce(findMinimum)]],
    ["max", [0, "number", (...operands) => operands.reduce(findMaximum)]],
  ]),
);

/** @type {(type: string, text: string | null) => any} */
function decodeValue(type, text) {
  if (text === null) return null;
  if (type === "number") return parseDecimal(text);
  return type === "bool" ? text === "true" : text;
}

/** @type {(type: string) => string} */
const describeType = (type) => ({ bool: "a condition", number: "a number", list: "a list" })[type] ?? `a ${type.replace("enum ", "")}`;

/** Kleene's "or" of values if decisive is true, and their "and" if it is false. @type {(decisive: boolean, values: (boolean | null)[]) => boolean | null} */
function combineTruths(decisive, values) {
  if (values.includes(decisive)) return decisive;
  return values.includes(null) ? null : !decisive;
}

/** Applies operation to the values of operands. The result is unknown if any is. @type {(type: string, operands: Compiled[], operation: (...values: any[]) => any) => Compiled} */
function compileStrict(type, operands, operation) {
  return {
    type,
    evaluate(tick, objects) {
      const values = operands.map((operand) => operand.evaluate(tick, objects));
      return values.includes(null) ? null : operation(...values);
    },
  };
}

/** @type {(node: SyntaxNode, scope: Scope, type: string) => Compiled} */
function compileAs(node, scope, type) {
  const compiled = compileNode(node, scope, type);
  if (compiled.type !== type) throw new ConditionError(`“${node.text}” gives ${describeType(compiled.type)}, where ${describeType(type)} is needed.`);
  return compiled;
}

/** @type {(name: string, scope: Scope) => number} */
const findVariableIndex = (name, scope) => scope.schema.Variables.findIndex((variable) => variable.Name === name);

/** Compiles two operands of one type. An enum's member takes its type from the other operand. @type {(nodes: SyntaxNode[], scope: Scope) => Compiled[]} */
function compilePair([left, right], scope) {
  const isLeftMember = left.kind === "name" && findVariableIndex(left.text, scope) < 0 && Object.values(scope.schema.Enums).flat().includes(left.text);
  const first = compileNode(isLeftMember ? right : left, scope);
  return isLeftMember ? [compileAs(left, scope, first.type), first] : [first, compileAs(right, scope, first.type)];
}

/** @type {(name: string, scope: Scope, expectedType?: string) => Compiled} */
function compileName(name, scope, expectedType) {
  if (name === "true" || name === "false") return { type: "bool", evaluate: () => name === "true" };
  const [prefix, suffix] = name.split(".");
  const fields = scope.loops.get(prefix) ?? [];
  const fieldIndex = fields.findIndex((field) => `${prefix}.${field.Name}` === name || !field.Name && prefix === name);
  if (fieldIndex >= 0) {
    const type = fields[fieldIndex].Type;
    return { type, evaluate: (_, objects) => decodeValue(type, objects.get(prefix)?.[fieldIndex] ?? null) };
  }
  const index = findVariableIndex(name, scope);
  if (index >= 0) {
    const { Type: type, Source: source } = scope.schema.Variables[index];
    if (type === "list") throw new ConditionError(`${name} is a list. Write any(x in ${name} when …) or count(${name}).`);
    if (source) return compileNode(parseSource(source), { schema: scope.schema, loops: new Map() });
    return { type, evaluate: (tick) => decodeValue(type, tick[FIRST_VALUE_INDEX + index]) };
  }
  const member = suffix ?? name;
  const types = Object.entries(scope.schema.Enums)
    .filter(([enumName, members]) => members.includes(member) && (name === member || name === `${enumName}.${member}`))
    .map(([enumName]) => `enum ${enumName}`);
  if (types.length > 0) return { type: types.find((type) => type === expectedType) ?? types[0], evaluate: () => member };
  if (Object.hasOwn(scope.schema.Goals, prefix)) throw new ConditionError(`${prefix} is a goal. Write doing ${name}.`);
  const names = scope.schema.Variables.map((variable) => variable.Name);
  throw new ConditionError(`There is no fact, let or state “${name}”. The policy has ${names.slice(0, 12).join(", ") || "none"}${names.length > 12 ? ", …" : "."}`);
}

/** @type {(path: string, scope: Scope) => Compiled} */
function compileDoing(path, scope) {
  if (scope.loops.has(path)) throw newUnsupportedError("doing of an object");
  const paths = Object.entries(scope.schema.Goals).flatMap(([goal, options]) => [goal, ...options.map((option) => `${goal}.${option}`)]);
  if (!paths.includes(path)) throw new ConditionError(`There is no goal or option “${path}”. The goals are ${Object.keys(scope.schema.Goals).slice(0, 12).join(", ")}.`);
  return { type: "bool", evaluate: (tick) => tick[1].includes(path) };
}

/** @type {(node: SyntaxNode, scope: Scope) => Compiled} */
function compileFold({ text: name, args, variable = "", list = "" }, scope) {
  const index = findVariableIndex(list, scope);
  const fields = scope.schema.Variables[index]?.Fields;
  if (!fields) throw new ConditionError(`There is no list “${list}”.`);
  if (!["any", "count", "min", "max", "sum"].includes(name)) throw new ConditionError(`${name} does not take “for”.`);
  const inner = { schema: scope.schema, loops: new Map(scope.loops).set(variable, fields) };
  const condition = compileAs(args[1], inner, "bool");
  const value = name === "any" || name === "count" ? { evaluate: () => parseDecimal("1") } : compileAs(args[0], inner, "number");
  return {
    type: name === "any" ? "bool" : "number",
    evaluate(tick, objects) {
      /** @type {(string | null)[][] | null} */
      const rows = tick[FIRST_VALUE_INDEX + index];
      if (rows === null) return null;
      const bindings = rows.map((row) => new Map(objects).set(variable, row));
      const truths = bindings.map((binding) => condition.evaluate(tick, binding));
      if (name === "any") return combineTruths(true, truths);
      const values = bindings.filter((_, i) => truths[i]).map((binding) => value.evaluate(tick, binding));
      if (truths.includes(null) || values.includes(null)) return null;
      if (name === "count" || name === "sum") return values.reduce(add, parseDecimal("0"));
      return values.length === 0 ? null : values.reduce(name === "min" ? findMinimum : findMaximum);
    },
  };
}

/** @type {(node: SyntaxNode, scope: Scope) => Compiled} */
function compileOperation({ text: name, args }, scope) {
  /** @type {(count: number) => void} */
  const checkCount = (count) => {
    if (count ? args.length !== count : args.length < 2) throw new ConditionError(`${name} takes ${count || "at least 2"} argument${count === 1 ? "" : "s"}.`);
  };
  switch (name) {
    case "and":
    case "or": {
      const operands = args.map((arg) => compileAs(arg, scope, "bool"));
      return { type: "bool", evaluate: (tick, objects) => combineTruths(name === "or", operands.map((operand) => operand.evaluate(tick, objects))) };
    }
    case "not":
      return compileStrict("bool", [compileAs(args[0], scope, "bool")], (value) => !value);
    case "==":
    case "!=":
      return compileStrict("bool", compilePair(args, scope), (a, b) => (typeof a === "object" ? compare(a, b) === 0 : a === b) === (name === "=="));
    case "if": {
      const condition = compileAs(args[0], scope, "bool");
      const branches = compilePair(args.slice(1), scope);
      return {
        type: branches[0].type,
        evaluate(tick, objects) {
          const truth = condition.evaluate(tick, objects);
          return truth === null ? null : branches[truth ? 0 : 1].evaluate(tick, objects);
        },
      };
    }
    case "default": {
      checkCount(2);
      const [value, substitute] = compilePair(args, scope);
      return { type: value.type, evaluate: (tick, objects) => value.evaluate(tick, objects) ?? substitute.evaluate(tick, objects) };
    }
    case "known": {
      checkCount(1);
      const index = args[0].kind === "name" ? findVariableIndex(args[0].text, scope) : -1;
      if (scope.schema.Variables[index]?.Type === "list") return { type: "bool", evaluate: (tick) => tick[FIRST_VALUE_INDEX + index] !== null };
      const value = compileNode(args[0], scope);
      return { type: "bool", evaluate: (tick, objects) => value.evaluate(tick, objects) !== null };
    }
  }
  const operation = NUMBER_OPERATIONS.get(name);
  if (!operation) throw new ConditionError(`There is no function “${name}”.`);
  checkCount(operation[0]);
  return compileStrict(operation[1], args.map((arg) => compileAs(arg, scope, "number")), operation[2]);
}

/** @type {(node: SyntaxNode, scope: Scope, expectedType?: string) => Compiled} */
function compileNode(node, scope, expectedType) {
  switch (node.kind) {
    case "number": {
      const value = parseDecimal(node.text);
      return { type: "number", evaluate: () => value };
    }
    case "name":
      return compileName(node.text, scope, expectedType);
    case "doing":
      return compileDoing(node.text, scope);
    case "fold":
      return compileFold(node, scope);
    default:
      return compileOperation(node, scope);
  }
}

/** Returns a function that reports whether source is known to be true on a tick. Throws a ConditionError. @type {(source: string, schema: import("./data.js").Schema) => (tick: TickValues) => boolean} */
export function compileCondition(source, schema) {
  const { evaluate } = compileAs(parseSource(source), { schema, loops: new Map() }, "bool");
  const noObjects = new Map();
  return (tick) => evaluate(tick, noObjects) === true;
}
