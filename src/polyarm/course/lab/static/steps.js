import { axis, chart, tickText } from "./charts.js";
import { button, h, labelled, legend, select, terms } from "./dom.js";
import { change, isAsking } from "./store.js";

const PACE = 350; // ms for each step of Play
const MEANINGS = {
  Q: "estimate",
  N: "pulls",
  H: "preference",
  a: "Beta’s first parameter",
  b: "Beta’s second parameter",
};

let player = null;

export function pause() {
  clearInterval(player);
  player = null;
}

export function steps(answer, width, redraw) {
  const { view, settings, offered } = answer;
  const most = offered.most.pulls;
  const [first, last] = [settings.at === 0, settings.at === most];
  if (last) pause();
  const move = (by) => () =>
    change((wanted) => (wanted.at = Math.min(Math.max(wanted.at + by, 0), most)));
  const toggle = () => {
    if (player) pause();
    else player = setInterval(() => isAsking() || move(1)(), PACE);
    redraw();
  };
  const names = settings.policy.map(({ label }, at) => [at + 1, label]);
  return [
    h(
      "div.row",
      labelled(
        "Watch",
        select("Watch", names, settings.watch, (watch) => change({ watch: +watch })),
      ),
      h(
        "div.row.transport",
        button("Step", move(1), { class: "primary", off: last }),
        button("+10", move(10), { off: last, "aria-label": "+10 steps" }),
        button("+100", move(100), { off: last, "aria-label": "+100 steps" }),
        button(player ? "Pause" : "Play", toggle, { off: last, class: "play" }),
        button("Back", move(-1), { off: first }),
        button("Restart", move(-most), { off: first }),
      ),
    ),
    knowledge(answer, width),
    loop(view.latest, settings.at),
    choices(answer, width),
  ];
}

function loop(latest, step) {
  const stage = (name, headline, detail) =>
    h("div", h("h3", name), h("p.headline", headline), detail && h("p.working", terms(detail)));
  const stages = latest
    ? [
        stage(
          `Step ${step}: choose`,
          `Arm ${latest.arm}, ${latest.explored ? "exploring" : "exploiting"}`,
          latest.why,
        ),
        stage("Observe", `Reward ${latest.paid}`),
        stage("Update", `Learning from arm ${latest.arm}`, latest.update),
      ]
    : [
        stage("Choose", "Which arm?", "Press Step, and the policy says why."),
        stage("Observe", "Its reward"),
        stage("Update", "What it learns", "The arithmetic goes here."),
      ];
  return h("div.loop", { "aria-live": player ? "off" : "polite" }, stages);
}

function knowledge({ view, settings }, width) {
  const narrow = width < 560;
  const {
    range: [low, high],
    ticks,
  } = axis(view.extent, narrow ? 3 : width / 120);
  const along = (value) => (100 * (value - low)) / (high - low);
  const placed = (selector, value, text) => h(selector, { style: `left: ${along(value)}%` }, text);
  const mark = (kind, value) => placed(`span.mark.${kind}`, value);
  const bounded = view.bounds.length > 0;
  const names = Object.keys(view.columns).filter((name) => !narrow || name !== "True mean");

  const row = (estimate, at) => {
    const pulled = view.latest?.arm === at + 1;
    const bound = view.bounds[at] ?? high;
    const reach = {
      class: view.bounds[at] === null && "endless",
      style: `left: ${along(estimate)}%; right: ${100 - along(bound)}%`,
    };
    return h(
      "tr",
      { class: pulled && "pulled" },
      h("th", { scope: "row" }, at + 1),
      h(
        "td.plot",
        h(
          "div.track",
          h(
            "div",
            ticks.map((tick) => placed("span.gridline", tick)),
          ),
          bounded && h("span.reach", reach),
          mark("estimate", estimate),
          mark("mean", view.means[at]),
          pulled && mark("reward", view.latest.reward),
        ),
      ),
      names.map((name) => h("td", view.columns[name][at])),
      h("td.chance", { style: `--share: ${100 * view.chances[at]}%` }, view.percentages[at]),
    );
  };
  const key = (kind, text) => [h(`span.${kind}`), text];
  const labels = ticks.map((tick) => placed("span", tick, tickText(tick)));
  return h(
    "div.knowledge",
    { style: `--policy: ${settings.policy[settings.watch - 1].colour}` },
    legend([
      key("mark.estimate", "estimate Q"),
      bounded && key("reach", "upper bound"),
      key("mark.mean", "true mean"),
      key("mark.reward", "latest reward"),
    ]),
    h(
      "div.scrolls",
      h(
        "table",
        h(
          "thead",
          h(
            "tr",
            h("th", { scope: "col" }, "Arm"),
            h(
              "th.plot",
              { scope: "col", "aria-label": "On the scale of rewards" },
              h("div.ruler", labels),
            ),
            names.map((name) => h("th", { scope: "col", title: MEANINGS[name] }, name)),
            h("th", { scope: "col" }, narrow ? "Next" : "Chance next"),
          ),
        ),
        h("tbody", view.estimates.map(row)),
      ),
    ),
  );
}

function choices({ view, settings, changes }, width) {
  const arms = view.means.length;
  const steps = [25, 50, 100, 250, 500, 1000].find((end) => end >= settings.at);
  const r = Math.min(Math.max(width / steps / 2.8, 1.5), 4.5);
  const key = (kind, sign) => [h(`span.${kind}`, sign), kind];
  const options = {
    title: ["Its choices so far", legend([key("exploiting", "●"), key("exploring", "◆")])],
    yTitle: "Arm",
    yAxis: { range: [arms + 0.7, 0.5], ticks: view.means.map((_, at) => at + 1) },
    height: 56 + 14 * Math.max(arms, 4),
  };
  const dot = (x, y) => `M${x - r},${y}a${r},${r} 0 1 0 0,-0.01z`;
  const diamond = (x, y, d = r * 1.4) => `M${x - d},${y}l${d},${-d} ${d},${d} ${-d},${d}z`;
  return chart({ ...options, width, steps, changes }, (x, y) => {
    const path = (wanted, shape) =>
      view.choices
        .map(([arm, explored], at) => (explored === wanted ? shape(x(at + 1), y(arm)) : ""))
        .join("");
    return [
      h("path.exploiting", { d: path(false, dot) }),
      h("path.exploring", { d: path(true, diamond) }),
    ];
  });
}
