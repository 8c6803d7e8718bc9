"use strict";
const tools = document.querySelector(".tools");
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const tips = [...document.querySelectorAll(".tip")].map((element) => {
  const parts = [...element.querySelectorAll("[data-words]")];
  return { element, text: folded(parts.map((part) => part.textContent).join(" ")) };
});

function filter() {
  const words = folded(tools.querySelector("#words").value).split(/[\s"“”]+/);
  const view = tools.querySelector(":checked").value;
  for (const { element, text } of tips) {
    element.hidden = !element.classList.contains(view) || !words.every((w) => text.includes(w));
  }
  const shown = tips.filter(({ element }) => !element.hidden).length;
  const summary = shown ? `Showing ${shown} of ${tips.length}` : "No claim here fits that filter.";
  document.querySelector("#shown").textContent = shown === tips.length ? "" : summary;
}

// A link to a claim must find it shown.
function showAll() {
  tools.querySelector("#words").value = "";
  tools.querySelector("[name=view]").checked = true;
  filter();
}

if (tools) {
  tools.hidden = false;
  tools.addEventListener("input", filter);
  document.querySelectorAll(".rising a").forEach((a) => a.addEventListener("click", showAll));
}
