// Describes elements, and changes the document no more than it must to match them. So focus,
// selected text and scrolling survive a refresh. A string only ever becomes a text node.

import { printable } from "./format.js";

/**
 * @typedef {object} Description
 * @property {string} tag
 * @property {string} key What tells it from its siblings, from one refresh to the next.
 * @property {Properties} properties
 * @property {(Description | string)[]} children
 *
 * @typedef {Record<string, string | number | boolean | undefined | Handler>} Properties
 *   Attributes, `on...` handlers, `--...` style variables, and `key`.
 * @typedef {(event: any) => void} Handler
 * @typedef {Description | string | false | null | undefined} Child
 */

const SVG_TAGS = new Set(["svg", "path"]);

/** @type {WeakMap<Node, {key: string, properties: Properties}>} */
const drawn = new WeakMap();

/**
 * @param {string} selector A tag and its classes, as in `p.note.bad`.
 * @param {Properties} properties
 * @param {...(Child | Child[])} children
 * @returns {Description}
 */
export function h(selector, { key = "", ...properties } = {}, ...children) {
  const [tag = "", ...classes] = selector.split(".");
  return {
    tag,
    key: `${selector}#${key}`,
    properties: { ...properties, class: classes.join(" ") || undefined },
    children: /** @type {(Description | string)[]} */ (children.flat().filter(Boolean)),
  };
}

/**
 * @param {Element} parent
 * @param {(Description | string)[]} children
 */
export function draw(parent, children) {
  const spare = new Map([...parent.childNodes].map((node) => [drawn.get(node)?.key, node]));
  /** @type {Map<string, number>} */
  const repeats = new Map();
  const wanted = children.map((child) => {
    const family = typeof child === "string" ? "text" : child.key;
    repeats.set(family, (repeats.get(family) ?? 0) + 1);
    const key = `${family}#${repeats.get(family)}`;
    const node = spare.get(key) ?? create(child);
    spare.delete(key);
    update(node, key, child);
    return node;
  });
  spare.forEach((node) => node.remove());
  arrange(parent, wanted);
}

/** @param {Description | string} child */
function create(child) {
  if (typeof child === "string") {
    return document.createTextNode("");
  }
  return SVG_TAGS.has(child.tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", child.tag)
    : document.createElement(child.tag);
}

/**
 * @param {Node} node
 * @param {string} key
 * @param {Description | string} child
 */
function update(node, key, child) {
  if (typeof child === "string") {
    const text = printable(child);
    if (node.nodeValue !== text) {
      node.nodeValue = text;
    }
    drawn.set(node, { key, properties: {} });
    return;
  }
  const element = /** @type {HTMLElement} */ (node);
  const before = drawn.get(element)?.properties ?? {};
  for (const name in { ...before, ...child.properties }) {
    if (before[name] !== child.properties[name]) {
      set(element, name, child.properties[name]);
    }
  }
  drawn.set(element, { key, properties: child.properties });
  draw(element, child.children);
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {Properties[string]} value
 */
function set(element, name, value) {
  if (name.startsWith("on")) {
    Object.assign(element, { [name]: value });
  } else if (name.startsWith("--")) {
    element.style.setProperty(name, String(value ?? ""));
  } else if (value === undefined) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, String(value));
  }
}

/**
 * A node that is moved loses its focus and its selection, so the others move around such a one.
 * @param {Element} parent
 * @param {ChildNode[]} wanted
 */
function arrange(parent, wanted) {
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next || (next && follows(node, next) && isInUse(node))) {
      next = node.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
}

/**
 * @param {Node} node
 * @param {Node} other
 */
function follows(node, other) {
  return other.compareDocumentPosition(node) === Node.DOCUMENT_POSITION_FOLLOWING;
}

/** @param {Node} node */
function isInUse(node) {
  return node.contains(document.activeElement) || node.contains(getSelection()?.anchorNode ?? null);
}
