// Zoom and search for a flame graph. It is drawn in full without them.
"use strict";
document.querySelectorAll("svg.flame:not(.live)").forEach((graph) => {
  graph.classList.add("live");
  const part = (selector) => graph.querySelector(selector);
  const [search, reset, found, pointed] = ["input", "button", ".found", ".pointed"].map(part);
  const hint = pointed.textContent;
  const slack = 1e-4; // Places are rounded.

  // Callers come before their callees, and those from left to right.
  const frames = new Map();
  for (const element of graph.querySelectorAll(".frame")) {
    const [x, y, width] = ["x", "y", "width"].map((name) => parseFloat(element.getAttribute(name)));
    const label = element.querySelector("text").textContent;
    const ranks = element.getAttribute("data-ranks");
    frames.set(element, { element, x, y, width, label, ranks });
  }
  const [root] = frames.values();
  if (!root) return;
  const within = (inner, outer) =>
    inner.x > outer.x - slack && inner.x + inner.width < outer.x + outer.width + slack;

  function zoom(focus) {
    for (const frame of frames.values()) {
      const isCaller = frame.y < focus.y && within(focus, frame);
      const isInside = frame.y >= focus.y && within(frame, focus);
      frame.element.classList.toggle("caller", isCaller);
      frame.element.classList.toggle("outside", !isCaller && !isInside);
      if (!isCaller && !isInside) continue;
      frame.element.setAttribute("x", `${isCaller ? 0 : (100 * (frame.x - focus.x)) / focus.width}%`);
      frame.element.setAttribute("width", `${isCaller ? 100 : (100 * frame.width) / focus.width}%`);
    }
    reset.disabled = focus === root;
  }

  function hasRank(list, rank) {
    return list.split(",").some((range) => {
      const [first, last = first] = range.split("-").map(Number);
      return first <= rank && rank <= last;
    });
  }

  // Capitals make a search mind the case. Text is also tried as it stands, since labels hold parentheses.
  function matcher(text) {
    const rank = /^rank[: ] *(\d+)$/.exec(text);
    if (rank) return (frame) => hasRank(frame.ranks, Number(rank[1]));
    const anyCase = text === text.toLowerCase();
    const holds = (frame) => (anyCase ? frame.label.toLowerCase() : frame.label).includes(text);
    try {
      const pattern = new RegExp(text, anyCase ? "i" : "");
      return (frame) => holds(frame) || pattern.test(frame.label);
    } catch {
      return holds;
    }
  }

  function find() {
    const text = search.value.trim();
    const matches = matcher(text);
    let [count, covered, end] = [0, 0, 0];
    for (const frame of frames.values()) {
      const isMatch = text !== "" && frame !== root && matches(frame);
      frame.element.classList.toggle("match", isMatch);
      if (!isMatch) continue;
      count += 1;
      if (frame.x < end - slack) continue; // Its caller matched too.
      covered += frame.width;
      end = frame.x + frame.width;
    }
    const noun = count === 1 ? "frame" : "frames";
    found.textContent = text === "" ? "" : `${count} ${noun}, ${covered.toFixed(1)}% of the graph`;
  }

  const frameOf = (event) => frames.get(event.target.closest(".frame"));
  graph.addEventListener("click", (event) => {
    if (frameOf(event)) zoom(frameOf(event));
  });
  graph.addEventListener("mouseover", (event) => {
    const title = frameOf(event)?.element.querySelector("title");
    pointed.textContent = title ? title.textContent.replaceAll("\n", "  |  ") : hint;
  });
  reset.addEventListener("click", () => zoom(root));
  search.addEventListener("input", find);

  // In a page, keys belong to the page unless they are typed into the graph.
  (graph === document.documentElement ? window : graph).addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      search.value = "";
      search.blur();
      find();
      zoom(root);
    } else if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
});
