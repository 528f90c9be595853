// Makes elements. Text goes in as text nodes only, so no name from a trace becomes markup.

/** Spells out the characters that would hide or reorder the text around them. */
export function visible(text) {
  return String(text).replace(
    /(?!\t)[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.codePointAt(0).toString(16).padStart(4, "0")}`,
  );
}

function isGiven(value) {
  return value !== undefined && value !== null && value !== false;
}

function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (isGiven(value)) element.setAttribute(name, visible(value));
  }
  for (const child of children.flat(Infinity).filter(isGiven)) {
    element.append(child instanceof Node ? child : visible(child));
  }
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

export function joined(parts, separator = " · ") {
  return parts.filter(Boolean).join(separator);
}

export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function sentence(text) {
  return /^(cu[A-Zd]|compute-)/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
}
