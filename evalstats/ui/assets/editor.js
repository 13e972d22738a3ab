// Shows a table of inputs that the server has escaped, and reports each edit by its key.
export default function ({ data, parentElement, setTriggerValue }) {
  const holder = parentElement.querySelector("div");
  const focused = holder.querySelector(":focus");
  holder.onchange = null; // Removing an input that is being typed in is no edit.
  holder.innerHTML = data;
  const same = focused && holder.querySelector(`[data-edit="${focused.dataset.edit}"]`);
  same?.focus();
  if (same && focused.value !== focused.defaultValue) same.value = focused.value;
  const report = (field) => {
    setTriggerValue("edit", { key: field.dataset.edit, text: field.value });
    field.defaultValue = field.value;
  };
  holder.onchange = (event) => report(event.target);
  holder.onclick = (event) => event.target.matches("button") && report(event.target);
}
