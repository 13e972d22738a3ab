// Turns the server's SVG into a download or a copy, or copies a page with its SVGs. The browser draws the PNG.
const LONGEST_SIDE = 32000; // of a canvas, in pixels

export default function ({ data, parentElement }) {
  const status = parentElement.querySelector("span");
  const svg = (markup = data.svg) => new Blob([markup], { type: "image/svg+xml" });

  async function png(markup) {
    const image = new Image();
    image.src = URL.createObjectURL(svg(markup));
    await image.decode();
    const scale = Math.min(2, LONGEST_SIDE / image.height);
    const canvas = new OffscreenCanvas(image.width * scale, image.height * scale);
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    URL.revokeObjectURL(image.src);
    return canvas.convertToBlob();
  }

  // Documents and e-mail drop SVG when it is pasted, and keep PNG.
  async function pageWithPngs() {
    const { body } = new DOMParser().parseFromString(data.page, "text/html");
    for (const chart of body.querySelectorAll("svg")) {
      const reader = new FileReader();
      reader.readAsDataURL(await png(new XMLSerializer().serializeToString(chart)));
      await new Promise((resolve) => (reader.onloadend = resolve));
      const alt = chart.getAttribute("aria-label");
      chart.replaceWith(Object.assign(new Image(620), { src: reader.result, alt }));
    }
    return new Blob([`<meta charset="utf-8">${body.innerHTML}`], { type: "text/html" });
  }

  function download(blob, extension) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(blob);
    link.download = `${data.name}.${extension}`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }

  const actions = {
    png: async () => download(await png(), "png"),
    svg: async () => download(svg(), "svg"),
    copy: () => navigator.clipboard.write([new ClipboardItem({ "image/png": png() })]),
    page: () => navigator.clipboard.write([new ClipboardItem({ "text/html": pageWithPngs() })]),
    table: () => navigator.clipboard.write([new ClipboardItem(data.table)]),
  };
  for (const button of parentElement.querySelectorAll("button")) {
    button.hidden = button.value === "table" && !data.table;
    button.onclick = async () => {
      const copying = ["copy", "page", "table"].includes(button.value);
      try {
        await actions[button.value]();
        status.textContent = copying ? "Copied. Paste it into your document." : "Downloaded.";
      } catch {
        status.textContent = copying
          ? "This browser did not allow copying. Download it instead."
          : "The picture is too large for this browser. Download the SVG.";
      }
    };
  }
}
