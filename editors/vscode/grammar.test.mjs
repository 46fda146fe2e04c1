import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const require = createRequire(import.meta.url);
await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));

/** @type {{language: string, scopeName: string, path: string}[]} */
const grammars = require("./package.json").contributes.grammars;
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async (scopeName) => require(grammars.find((grammar) => grammar.scopeName === scopeName)?.path ?? scopeName),
});

/**
 * Returns the text and the innermost scope of each token of text that is not blank.
 * @param {string} language
 * @param {string} text
 * @returns {Promise<[string, string][]>}
 */
async function listTokens(language, text) {
  const grammar = await registry.loadGrammar(`source.${language}`);
  assert.ok(grammar);
  let state = textmate.INITIAL;
  /** @type {[string, string][]} */
  const tokens = [];
  for (const line of text.split("\n")) {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    for (const token of result.tokens) {
      tokens.push([line.slice(token.startIndex, token.endIndex).trim(), token.scopes[token.scopes.length - 1]]);
    }
  }
  return tokens.filter(([tokenText]) => tokenText !== "");
}

/** @type {[string, string, Record<string, string>][]} */
const cases = [
  ["bridle", "fact größe: decimal 0.00..50.00 or more fresh 3 s # a goal", {
    fact: "storage.type", größe: "variable.other.declaration", decimal: "support.type", "0.00": "constant.numeric", "..": "keyword.operator",
    "50.00": "constant.numeric", fresh: "storage.modifier", s: "keyword.other.unit", "# a goal": "comment",
  }],
  ["bridle", "vital goal YIELD when not known(温度2) { drive(weight: 1) }", {
    vital: "storage.modifier", YIELD: "entity.name.type", when: "keyword.control", not: "keyword.operator", known: "entity.name.function",
    温度2: "variable.other", weight: "variable.parameter",
  }],
  ["bridle", 'order "zone #1 {z: Zone}" forbids drive when p.key', {
    order: "storage.type", "zone #1": "string", "{z: Zone}": "variable.other.placeholder", forbids: "keyword.control", key: "variable.other",
  }],
  ["bridle", 'order "unclosed\nlet whenever = true', { let: "storage.type", whenever: "variable.other.declaration", true: "constant.language" }],
  ["bridle-flow", "task weigh by external { reads parcel  timeout 10 seconds }\ninput note: text", {
    task: "storage.type", weigh: "entity.name.function", external: "storage.modifier", reads: "keyword.control", seconds: "keyword.other.unit", text: "support.type",
  }],
  ["bridle-scenarios", 'scenario "yields"\n  set person = unknown\n  expect not fallback', {
    scenario: "storage.type", yields: "string", set: "keyword.control", unknown: "constant.language", fallback: "keyword.other",
  }],
];

for (const [language, text, expectedScopes] of cases) {
  test(`${language}: ${text.split("\n")[0]}`, async () => {
    const scopes = new Map(await listTokens(language, text));
    for (const [tokenText, expected] of Object.entries(expectedScopes)) {
      assert.ok(scopes.get(tokenText)?.startsWith(expected), `${tokenText} has the scope ${scopes.get(tokenText)}, expected ${expected}`);
    }
  });
}

for (const [language, path] of [["bridle", "stealth/guard.bridle"], ["bridle-flow", "flows/returns.flow"], ["bridle-scenarios", "stealth/guard.scenarios"]]) {
  test(`only punctuation has no scope in ${path}`, async () => {
    const tokens = await listTokens(language, readFileSync(new URL(`../../examples/${path}`, import.meta.url), "utf8"));
    assert.deepEqual(tokens.filter(([text, scope]) => scope.startsWith("source.") && /[\p{L}\p{N}]/u.test(text)), []);
  });
}
