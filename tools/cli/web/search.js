/**
 * A test of names for text in any case, or for a /regular expression/. Null if
 * the expression is not valid.
 * @param {string} query
 * @returns {((name: string) => boolean) | null}
 */
export function matcherFor(query) {
  const trimmed = query.trim();
  const expression = /^\/(.+)\/(i?)$/.exec(trimmed);
  if (!expression) {
    const text = trimmed.toLowerCase();
    return (name) => name.toLowerCase().includes(text);
  }
  try {
    const pattern = new RegExp(expression[1], expression[2]);
    return (name) => pattern.test(name);
  } catch {
    return null;
  }
}
