// The replay. Each step is painted afresh on the blank puzzle, so going back needs no undo.
(() => {
  "use strict";
  const byId = (id) => document.getElementById(id);
  if (!byId("replay")) return;

  const scripts = JSON.parse(byId("replay-data").textContent);
  const slider = byId("step");
  let script, sheet, layer;

  function shape(tag, attributes) {
    const node = document.createElementNS(sheet.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  }

  // Rows and columns count from the grid's corner, so those of the clues are negative.
  function box(row, column, inset, across = 1, down = 1) {
    const { cell, width, clueDepths: [left, top] } = script;
    const border = (sheet.viewBox.baseVal.width - (left + width) * cell) / 2;
    return {
      x: border + (left + column) * cell + inset,
      y: border + (top + row) * cell + inset,
      width: across * cell - 2 * inset,
      height: down * cell - 2 * inset,
    };
  }

  function band(line, className) {
    const { width, height, clueDepths: [left, top] } = script;
    const place = line < height ? box(line, -left, 0, left + width, 1) : box(-top, line - height, 0, 1, top + height);
    return shape("rect", { ...place, class: className });
  }

  // A colour fills the cell and a blank is a dot. A cell that is only narrowed down stays empty.
  function paint([row, column, values]) {
    if (values.length > 1) return [];
    if (values === ".") return shape("rect", { ...box(row, column, script.cell / 2 - 2), rx: 2, fill: script.ink, opacity: 0.5, class: "blank" });
    return shape("rect", { ...box(row, column, 1), fill: script.colors[values], class: "filled" });
  }

  function show(wanted) {
    const { steps, brokenLine } = script;
    const taken = Math.max(0, Math.min(wanted, steps.length));
    const step = steps[taken - 1];
    const isLast = taken === steps.length;
    const marks = steps.slice(0, taken).flatMap((each) => each.cells);
    layer.replaceChildren(...marks.flatMap(paint));
    if (isLast && brokenLine !== null) layer.prepend(band(brokenLine, "line broken"));
    if (step) {
      layer.prepend(band(step.line, "line"));
      layer.append(...step.cells.map(([row, column]) => shape("rect", { ...box(row, column, 1.5), class: "new" })));
    }
    slider.value = taken;
    byId("step-count").textContent = `Step ${taken} of ${steps.length}`;
    byId("rule").textContent = step ? step.rule : "";
    byId("sentence").textContent = step ? step.sentence : "The puzzle as printed. Step with the buttons or the slider.";
    byId("ending").textContent = isLast ? script.ending : "";
  }

  function choose(position) {
    byId("replayed").value = position;
    script = scripts[position];
    sheet = byId(`sheet-${position}`).content.firstElementChild.cloneNode(true);
    layer = sheet.appendChild(shape("g", {}));
    byId("board").replaceChildren(sheet);
    slider.max = script.steps.length;
    show(0);
  }

  const moves = { "step-start": -Infinity, "step-back": -1, "step-on": 1, "step-end": Infinity };
  for (const [id, distance] of Object.entries(moves)) {
    byId(id).addEventListener("click", () => show(slider.valueAsNumber + distance));
  }
  byId("replay").querySelector(".controls").addEventListener("keydown", (event) => {
    const distance = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (distance) show(slider.valueAsNumber + distance);
  });
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  byId("replayed").addEventListener("change", (event) => choose(event.target.value));
  document.addEventListener("click", (event) => {
    if (event.target.dataset?.replay) choose(event.target.dataset.replay);
  });
  choose(byId("replayed").value);
})();
