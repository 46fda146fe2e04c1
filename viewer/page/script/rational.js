// Exact arithmetic, as in the policy language.

/** The denominator is positive. @typedef {{numerator: bigint, denominator: bigint}} Rational */

/** @type {(text: string) => Rational} */
export function parseDecimal(text) {
  const [whole, fraction = ""] = text.split(".");
  return { numerator: BigInt(whole + fraction), denominator: 10n ** BigInt(fraction.length) };
}

/** @type {(a: Rational, b: Rational) => Rational} */
export const add = (a, b) => ({ numerator: a.numerator * b.denominator + b.numerator * a.denominator, denominator: a.denominator * b.denominator });
/** @type {(a: Rational) => Rational} */
export const negate = (a) => ({ numerator: -a.numerator, denominator: a.denominator });
/** @type {(a: Rational, b: Rational) => Rational} */
export const subtract = (a, b) => add(a, negate(b));
/** @type {(a: Rational, b: Rational) => Rational} */
export const multiply = (a, b) => ({ numerator: a.numerator * b.numerator, denominator: a.denominator * b.denominator });
/** Returns the sign of a - b. @type {(a: Rational, b: Rational) => number} */
export const compare = (a, b) => Math.sign(Number(subtract(a, b).numerator));
/** @type {(a: Rational, b: Rational) => Rational} */
export const findMinimum = (a, b) => (compare(a, b) <= 0 ? a : b);
/** @type {(a: Rational, b: Rational) => Rational} */
export const findMaximum = (a, b) => (compare(a, b) >= 0 ? a : b);

/** Returns null if b is zero, like the next two functions. @type {(a: Rational, b: Rational) => Rational | null} */
export function divide(a, b) {
  const sign = b.numerator < 0n ? -1n : 1n;
  return b.numerator === 0n ? null : multiply(a, { numerator: sign * b.denominator, denominator: sign * b.numerator });
}

/** @type {(a: Rational, b: Rational) => Rational | null} */
export function divideRoundingDown(a, b) {
  const quotient = divide(a, b);
  if (!quotient) return null;
  const { numerator, denominator } = quotient;
  return { numerator: numerator / denominator - (numerator % denominator < 0n ? 1n : 0n), denominator: 1n };
}

/** The remainder has the sign of b. @type {(a: Rational, b: Rational) => Rational | null} */
export function findRemainder(a, b) {
  const quotient = divideRoundingDown(a, b);
  return quotient && subtract(a, multiply(quotient, b));
}
