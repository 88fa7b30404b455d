// Brings the page up to date in place, so that focus, scroll positions and typing survive.

/**
 * Makes old like fresh, whose nodes it may take. A form that has been typed in,
 * and an element that holds an action's output, stay as they are.
 * @param {Element} old
 * @param {Element} fresh
 */
export function morph(old, fresh) {
  if (old.matches("[data-kept], [data-dirty]") || old.isEqualNode(fresh)) return;
  // A filter's list may be open. Any other must keep step with its form's revision.
  if (old === document.activeElement && old.matches("[role=search] select")) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open" && name !== "aria-busy") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

/** @param {Element} element */
const keyOf = (element) => `${element.tagName}#${element.getAttribute("id")}`;

/**
 * A child element with an id is matched by it, and the others by their order.
 * @param {Element} old
 * @param {Element} fresh
 */
function morphChildren(old, fresh) {
  /** @type {Map<string, Element[]>} */
  const spare = new Map();
  for (const child of old.children) {
    if (!spare.get(keyOf(child))?.push(child)) spare.set(keyOf(child), [child]);
  }
  const texts = [...old.childNodes].filter((node) => node instanceof Text);
  const wanted = [...fresh.childNodes].map((node) => {
    if (!(node instanceof Element)) return texts[0]?.isEqualNode(node) ? (texts.shift() ?? node) : node;
    const match = spare.get(keyOf(node))?.shift();
    if (match) morph(match, node);
    return match ?? node;
  });
  for (const node of [...texts, ...[...spare.values()].flat()]) node.remove();
  // Moving an element would take its focus, so text gives way to it.
  let next = old.firstChild;
  for (const node of wanted) {
    while (node instanceof Element && node.parentNode === old && next instanceof Text) next = next.nextSibling;
    if (node === next) next = next.nextSibling;
    else old.insertBefore(node, next);
  }
}
