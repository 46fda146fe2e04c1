// Parses the part of the policy language that reads only one tick. internal/lang/syntax has the whole grammar.

/**
 * text is the operator, the function, the number or the dotted name. A fold has the arguments [value, condition].
 * @typedef {{kind: "operator" | "call" | "number" | "name" | "doing" | "fold", text: string, args: Syntax[], variable?: string, list?: string}} Syntax
 */

/** A condition that is wrong, or that the page cannot evaluate. */
export class ConditionError extends Error {
  isUnsupported = false;
}

/** @type {(feature: string) => ConditionError} */
export function newUnsupportedError(feature) {
  const error = new ConditionError(`This page cannot evaluate ${feature}. Use bridle find, or the search of bridle view.`);
  error.isUnsupported = true;
  return error;
}

const COMPARISONS = ["==", "!=", "<", "<=", ">", ">="];
const DURATION_UNITS = ["ms", "s", "min"];
const MAX_TOKENS = 1000;
const NAME_PATTERN = /^[\p{L}_]/u;
/** @type {Syntax} */
const TRUE_SYNTAX = { kind: "name", text: "true", args: [] };

/** @type {(text: string, ...args: Syntax[]) => Syntax} */
const newOperator = (text, ...args) => ({ kind: "operator", text, args });

class Parser {
  /** @param {string} source */
  constructor(source) {
    /** @type {string[]} */
    this.tokens = source.normalize("NFC").replace(/#.*/g, "").match(/\d+(?:\.\d+)?|[\p{L}_][\p{L}\p{M}\p{N}_]*(?:\.[\p{L}\p{M}\p{N}_]+)*|[=!<>]=|\S/gu) ?? [];
    this.index = 0;
  }

  /** @param {number} [offset] */
  peek(offset = 0) {
    return this.tokens[this.index + offset] ?? "";
  }

  /** Consumes and returns the next token if it is one of candidates. @param {...string} candidates */
  accept(...candidates) {
    return candidates.includes(this.peek()) ? this.tokens[this.index++] : "";
  }

  /** @param {string} expected */
  newSyntaxError(expected) {
    const hint = this.peek() === "=" ? " To compare, write ==." : "";
    return new ConditionError(`Expected ${expected}, but found ${this.peek() ? `“${this.peek()}”` : "the end"}.${hint}`);
  }

  /** @param {string} token */
  expect(token) {
    if (!this.accept(token)) throw this.newSyntaxError(`“${token}”`);
  }

  parseName() {
    if (!NAME_PATTERN.test(this.peek())) throw this.newSyntaxError("a value");
    return this.tokens[this.index++];
  }

  /** @param {string[]} operators @param {() => Syntax} parseOperand */
  parseChain(operators, parseOperand) {
    let left = parseOperand();
    for (let operator = this.accept(...operators); operator; operator = this.accept(...operators)) left = newOperator(operator, left, parseOperand());
    return left;
  }

  /** @returns {Syntax} */
  parseExpression() {
    return this.parseChain(["or"], () => this.parseChain(["and"], () => this.parseNegation()));
  }

  parseConditional() {
    const condition = this.parseExpression();
    this.expect("then");
    const consequent = this.parseExpression();
    this.expect("else");
    return newOperator("if", condition, consequent, this.parseExpression());
  }

  /** @returns {Syntax} */
  parseNegation() {
    if (this.accept("not")) return newOperator("not", this.parseNegation());
    const left = this.parseSum();
    if (this.peek() === "not" && this.peek(1) === "in" && this.accept("not")) return newOperator("not", this.parseMembership(left));
    if (this.peek() === "in") return this.parseMembership(left);
    const operator = this.accept(...COMPARISONS);
    return operator ? newOperator(operator, left, this.parseSum()) : left;
  }

  /** @param {Syntax} left */
  parseMembership(left) {
    this.expect("in");
    this.expect("{");
    const comparisons = [newOperator("==", left, this.parseSum())];
    while (this.accept(",") && this.peek() !== "}") comparisons.push(newOperator("==", left, this.parseSum()));
    this.expect("}");
    return comparisons.reduce((a, b) => newOperator("or", a, b));
  }

  parseSum() {
    return this.parseChain(["+", "-"], () => this.parseChain(["*", "/", "%"], () => this.parseOperand()));
  }

  /** @returns {Syntax} */
  parseOperand() {
    if (this.accept("-")) return newOperator("-", { kind: "number", text: "0", args: [] }, this.parseOperand());
    if (this.accept("if")) return this.parseConditional();
    if (this.accept("(")) {
      const inner = this.parseExpression();
      this.expect(")");
      return inner;
    }
    if (/^\d/.test(this.peek())) {
      if (DURATION_UNITS.includes(this.peek(1))) throw newUnsupportedError("a duration");
      return { kind: "number", text: this.tokens[this.index++], args: [] };
    }
    const name = this.parseName();
    const isBeforeName = NAME_PATTERN.test(this.peek()) && !["and", "or", "not", "in", "then", "else", "for", "when"].includes(this.peek());
    if (name === "doing" && isBeforeName) return { kind: "doing", text: this.parseName(), args: [] };
    if (["done", "failed"].includes(name) && isBeforeName) throw newUnsupportedError(name);
    return this.accept("(") ? this.parseCall(name) : { kind: "name", text: name, args: [] };
  }

  /** @param {string} name @returns {Syntax} */
  parseCall(name) {
    if (["since", "last", "previous", "changed", "duration", "times", "truncated", "unique"].includes(name)) throw newUnsupportedError(`${name}(…)`);
    if (name === "count" || name === "any") return this.parseFold(name, TRUE_SYNTAX);
    const args = [this.parseExpression()];
    if (this.accept("for")) return this.parseFold(name, args[0]);
    while (this.accept(",")) args.push(this.parseExpression());
    this.expect(")");
    return { kind: "call", text: name, args };
  }

  /** @param {string} name @param {Syntax} value @returns {Syntax} */
  parseFold(name, value) {
    const variable = this.peek(1) === ")" ? "" : this.parseName();
    if (variable) this.expect("in");
    const list = this.parseName();
    const condition = this.accept("when") ? this.parseExpression() : TRUE_SYNTAX;
    this.expect(")");
    return { kind: "fold", text: name, args: [value, condition], variable, list };
  }
}

/** Throws a ConditionError. @type {(source: string) => Syntax} */
export function parseSource(source) {
  const parser = new Parser(source);
  if (parser.tokens.length > MAX_TOKENS) throw newUnsupportedError(`more than ${MAX_TOKENS} words and symbols`);
  const syntax = parser.parseExpression();
  if (parser.peek()) throw parser.newSyntaxError("an operator");
  return syntax;
}
