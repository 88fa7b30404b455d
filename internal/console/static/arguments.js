// Keeps the debugger's JSON in step with its form.

/** @param {string} text */
function isJSON(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * Follows a change in the form of a call. The JSON is what is sent. It is put
 * together as text, so that a large number keeps every digit.
 * @param {HTMLFormElement} form
 */
export function followArguments(form) {
  const fields = form.querySelector("fieldset");
  const json = form.elements.namedItem("arguments");
  if (!fields || !(json instanceof HTMLTextAreaElement)) return;
  fields.disabled = new FormData(form).get("mode") === "json";
  if (!fields.disabled) json.value = fromFields(fields);
}

/** @param {HTMLFieldSetElement} fields */
function fromFields(fields) {
  const members = [];
  for (const field of fields.elements) {
    if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement || field instanceof HTMLSelectElement)) continue;
    const value = "text" in field.dataset ? JSON.stringify(field.value) : field.value;
    field.setCustomValidity(field.value === "" || isJSON(value) ? "" : 'Write this as JSON, such as 42, "text", [1, 2] or {"a": 1}.');
    if (field.value !== "") members.push(`\n  ${JSON.stringify(field.dataset.argument)}: ${value}`);
  }
  return `{${members.join(",")}\n}`;
}
