// Shows part of a long list that the server has escaped. It reports clicks, the arrow keys, and a
// scroll towards lines that it does not have.
const NEAR = 600;

export default function ({ data, parentElement, setTriggerValue }) {
  const box = parentElement.querySelector(".es-list");
  const line = (key) => box.querySelector(`tr[data-key="${key}"]`);
  const below = (element) => element.getBoundingClientRect().top - box.getBoundingClientRect().top;
  const send = (kind, value) => setTriggerValue("event", { kind, value: Number(value) });

  const anchor = [...box.querySelectorAll("tr[data-key]")].find((own) => below(own) >= 0);
  const offset = anchor && below(anchor);
  const hadFocus = box.contains(document.activeElement);
  box.innerHTML = data.html;
  if (hadFocus) box.focus({ preventScroll: true });

  const sameList = box.dataset.list === data.list;
  const kept = sameList && anchor && line(anchor.dataset.key);
  box.scrollTop = kept ? box.scrollTop + below(kept) - offset : 0;
  const chosen = line(data.chosen);
  if (chosen && !(kept && box.dataset.chosen === String(data.chosen))) {
    const top = below(chosen) - box.querySelector("thead").offsetHeight;
    const bottom = below(chosen) + chosen.offsetHeight - box.clientHeight;
    box.scrollTop += top < 0 ? top : Math.max(0, bottom);
  }
  Object.assign(box.dataset, { list: data.list, chosen: data.chosen });

  let asked = false;
  box.onscroll = () => {
    const down = data.later && box.scrollHeight - box.scrollTop - box.clientHeight < NEAR;
    if (!asked && (down || (data.earlier && box.scrollTop < NEAR))) {
      asked = true;
      send("scroll", down ? data.start + data.step : data.start - data.step);
    }
  };
  box.onclick = ({ target }) => {
    const { key, sort } = target.closest("[data-key], [data-sort]")?.dataset ?? {};
    if (key ?? sort) send(key ? "pick" : "sort", key ?? sort);
  };
  box.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    send("pick", data.chosen + step);
  };
}
