(() => {
  const { network, paths, drawings, lessons, likely } = JSON.parse(document.getElementById("data").textContent);
  const names = network.misconceptions.map((misconception) => misconception.name);
  const checked = new Set();
  const byId = (id) => document.getElementById(id);

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // Exact, by summing over every ability level and set of misconceptions.
  function posteriors(erred) {
    const held = names.map(() => 0);
    let total = 0;
    network.ability_weights.forEach((weight, level) => {
      for (let set = 0; set < 1 << names.length; set++) {
        const holds = (k) => (set >> k) & 1;
        let chance = weight;
        network.misconceptions.forEach(({ base_rates }, k) => {
          chance *= holds(k) ? base_rates[level] : 1 - base_rates[level];
        });
        for (const { question, parents, table } of network.variables) {
          if (!erred.has(question)) continue;
          const row = parents.reduce((sum, name, i) => sum + (holds(names.indexOf(name)) << i), 0);
          chance *= table[level][row][Number(erred.get(question))];
        }
        total += chance;
        names.forEach((_, k) => { held[k] += holds(k) * chance; });
      }
    });
    return names.map((name, k) => ({ name, chance: held[k] / total })).sort((a, b) => b.chance - a.chance);
  }

  function explanation(path, open) {
    const figures = paths[path].drawings.map((name) => {
      const right = name !== path || paths[path].valid;
      return element("figure", {},
        element("div", { className: "diagram", innerHTML: drawings[name] }),
        element("figcaption", {}, `${name}: ${right ? "a valid" : "not a valid"} shortest path`));
    });
    return element("details", { open },
      element("summary", {}, paths[path].why), element("div", { className: "drawings" }, ...figures));
  }

  function lesson(heading, text, errors) {
    // The error with the fewest possible causes is the clearest example, so it is shown first.
    errors.sort((a, b) => paths[a].causes.length - paths[b].causes.length || paths[a].valid - paths[b].valid);
    return element("article", {}, element("h3", {}, heading), element("p", {}, text),
      ...errors.map((path, i) => explanation(path, i === 0)));
  }

  const capital = (name) => name[0].toUpperCase() + name.slice(1);
  const percent = (chance) => chance < 0.005 ? "<1%" : chance >= 0.995 ? ">99%" : `${Math.round(100 * chance)}%`;

  function update(form) {
    const erred = new Map();
    for (const box of [...checked].flatMap((problem) => [...problem.querySelectorAll("input")])) {
      const wrong = box.checked !== paths[box.value].valid;
      erred.set(box.value, wrong);
      box.parentNode.querySelector(".verdict")?.remove();
      if (wrong) box.parentNode.append(element("span", { className: "verdict" }, box.checked ? "wrong" : "missed"));
    }
    const errors = [...erred.keys()].filter((path) => erred.get(path));
    const found = posteriors(erred);
    const signs = (name) => errors.filter((path) => paths[path].causes.includes(name));
    const held = found.filter(({ name, chance }) => chance > likely && signs(name).length).map(({ name }) => name);
    const others = errors.filter((path) => !held.some((name) => paths[path].causes.includes(name)));

    byId("verdict").textContent = `You got ${erred.size - errors.length} of ${erred.size} right. ` +
      (held.length ? `Your errors suggest: ${held.join(", ")}.` : "No misconception is likely.");
    byId("chances").tBodies[0].replaceChildren(...found.map(({ name, chance }) => element("tr", {},
      element("th", { scope: "row" }, capital(name)),
      element("td", {}, element("meter", { value: chance, ariaLabel: name })),
      element("td", { className: "n" }, percent(chance)))));
    byId("lessons").replaceChildren(
      ...held.map((name) => lesson(capital(name), lessons[name], signs(name))),
      ...(others.length ? [lesson(held.length ? "Other errors" : "Your errors", "These may be only slips.", others)] : []));
    byId("results").hidden = false;
    form.append(byId("results"));
  }

  for (const form of document.forms) {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      // An untouched problem was not attempted, and is no evidence of anything.
      form.elements[0].setCustomValidity(form.querySelector(":checked") ? "" : "Tick the valid paths first.");
      if (!form.reportValidity()) return;
      checked.add(form);
      update(form);
    });
    form.addEventListener("change", () => {
      form.elements[0].setCustomValidity("");
      if (checked.has(form)) update(form);
    });
  }
})();
