// The first view. As the text summary does, it gives the answer and then the details.
/* exported summaryView, activityBar, focusedCards */

const SUMMARY_ROWS = 6;
const LEADING_ADVICE = 3;
const FACTS_DRAWN_ELSEWHERE = ["MPI calls", "Hottest"];
const LEAST_SHOWN_PCT = 0.05;

/**
 * @param {string} label
 * @param {string} value
 * @param {string} detail
 */
function figureTile(label, value, detail) {
    return element("div", { class: "card tile" }, element("span", {}, label),
        element("strong", {}, value), element("small", {}, detail));
}

/**
 * @param {string} title
 * @param {string} whole what the card's percentages are of
 */
function shareTitle(title, whole) {
    return element("span", {}, title, element("small", {}, `% ${whole}`));
}

/** @param {Summary} summary */
function figureTiles(summary) {
    const working = formatCount(summary.working_threads);
    return element("div", { class: "tiles" },
        figureTile("Elapsed", formatSeconds(summary.wall_time_s),
            `${countOf(summary.samples, "sample")} at ${summary.rate_hz} Hz`),
        figureTile("CPU time", formatSeconds(summary.cpu_time_s),
            `${countOf(summary.threads, "thread")}, ${working} working`),
        figureTile("Size", countOf(summary.ranks, "rank"), `on ${countOf(summary.nodes, "node")}`),
        summary.efficiency && figureTile("Efficiency", summary.efficiency,
            "useful share of the threads' time"));
}

/** @param {Summary["activities"]} activities */
function activityBar(activities) {
    return element("div", { class: "stack" }, ...activities.map(({ key, name, pct }) => explain(
        styled(element("i", { class: `paint-${key}` }), { width: `${pct}%` }),
        () => [name, formatPercent(pct)])));
}

/**
 * @param {{name: Child, pct: number, colour: string, most?: number, text?: string,
 *     title?: string}[]} items
 */
function meterList(items) {
    return element("ul", { class: "meters" }, ...items.map(item =>
        element("li", {},
            element("span", { title: item.title || null }, item.name),
            meter(item.pct, item.colour, item.most),
            element("b", {}, item.text || formatPercent(item.pct)))));
}

/** @param {Summary} summary */
function timeCard(summary) {
    const activities = summary.activities.filter(({ most_pct }) => most_pct >= LEAST_SHOWN_PCT);
    const shares = activities.map(({ key, name, pct, most_pct: most }) => ({
        key, name,
        value: formatPercent(pct) + (most - pct >= 1 ? `, at most ${formatPercent(most)}` : ""),
    }));
    const losses = summary.losses.map(({ name, text, low, high }) =>
        ({ name, text, pct: low, most: high, colour: "library" }));
    const calls = summary.mpi_calls.filter(call => call.pct >= LEAST_SHOWN_PCT);
    return card(shareTitle("Where the time went", "of the working threads' time"),
        activityBar(activities),
        legend(shares),
        losses.length > 0 && element("h3", {}, "Efficiency is lost to"),
        meterList(losses),
        calls.length > 0 && element("h3", {}, "Longest MPI calls"),
        meterList(calls.map(call => ({ ...call, colour: "mpi" }))));
}

/**
 * @param {Page} page
 * @param {string} kind
 */
function hottestCard(page, kind) {
    const colourOf = rowColours(page);
    const rows = scopeRows(page, kind).filter(row => row.coverage_pct).slice(0, SUMMARY_ROWS);
    const labels = distinctNames(rows.map(row => String(row.function)));
    const items = rows.map(row => {
        const title = String(row.function);
        const hasTwin = rows.some(other => other !== row && other.function === title);
        const isLoop = kind === "loops";
        const place = [isLoop && `loop ${row.loop_id}`,
            (isLoop || hasTwin) && (row.source || row.module)].filter(Boolean).join(", ");
        const code = listingOf(page.run, row);
        /** @type {Settings} */
        const target = code ? listingSettings(code) :
            { view: kind, search: isLoop ? `loop ${row.loop_id}` : title };
        const name = link(target, String(labels.get(title)),
            place && element("em", {}, ` ${place}`));
        return { name, title, pct: Number(row.coverage_pct), colour: colourOf(row) };
    });
    return card(shareTitle(`Hottest ${kind}`, "of the CPU time"),
        items.length ? meterList(items) : note("None was sampled."));
}

/**
 * What the chosen part of the run spent its CPU time on.
 * @param {Page} page
 */
function focusedCards(page) {
    const { scope, isWhole } = page.focus;
    if (isWhole || !scope) return [];
    const sums = new TickSums(page, scope);
    const shares = sums.categories().filter(([, pct]) => pct >= LEAST_SHOWN_PCT)
        .map(([name, pct]) => ({ name, pct, colour: categoryColour(name) }));
    return [element("div", { id: "part", class: "plots" },
        card(shareTitle(`In ${focusName(page.focus)}`, "of the CPU time"), meterList(shares),
            sums.note(page, "report --by=category")),
        hottestCard(page, "functions"), hottestCard(page, "loops"))];
}

/**
 * @param {Page} page
 * @param {string} title
 * @param {Fact[]} facts
 */
function factCard(page, title, facts) {
    return facts.length > 0 && card(title, element("dl", {}, ...facts.flatMap(fact =>
        [element("dt", {}, fact.label), element("dd", {}, ...linkedProse(page, fact.text))])));
}

/**
 * Each phase's bar is as long as its share, and divided by what it does.
 * @param {Page} page
 */
function phasesCard({ run: { summary } }) {
    const rows = summary.phases.map(phase => {
        const parts = summary.activities.map(one => ({ ...one, pct: phase.activity_pct[one.key] }));
        const name = link({ view: "tree", search: phase.function, ...WHOLE_RUN }, phase.name);
        return element("li", {},
            element("span", {}, name, element("em", {}, phase.text.slice(phase.name.length))),
            activityBar(parts), element("b", {}, formatPercent(phase.pct)));
    });
    return card(shareTitle("Main phases", "of the elapsed time, with all that they call"),
        element("ul", { id: "phases", class: "meters" }, ...rows));
}

/** @param {Page} page */
function headlinesCard(page) {
    const { headlines, has_ended_normally: isNormal } = page.run.summary;
    const lines = isNormal ? [{ label: "Ended", text: "normally" }] : headlines;
    return lines.length > 0 && element("div", { id: "headlines", class: isNormal ? null : "card" },
        ...lines.map(({ label, text }) =>
            element("p", {}, element("b", {}, `${label}: `), ...linkedProse(page, text))));
}

/** @param {Page} page */
function summaryView(page) {
    const summary = page.run.summary;
    const { phases, advice, warnings, warning_count: count } = summary;
    const facts = summary.facts.filter(fact => !FACTS_DRAWN_ELSEWHERE.includes(fact.label));
    return [
        ...focusedCards(page),
        wholeRunNote(page, "What follows is", "summary"),
        headlinesCard(page),
        element("div", { id: "answer" }, phases.length > 0 && phasesCard(page),
            adviceCard(page, "What to try", advice.slice(0, LEADING_ADVICE)), timeCard(summary)),
        figureTiles(summary),
        page.focus.isWhole && element("div", { class: "pair" },
            hottestCard(page, "functions"), hottestCard(page, "loops")),
        factCard(page, "Details", facts),
        advice.length > LEADING_ADVICE &&
            adviceCard(page, "More to try", advice.slice(LEADING_ADVICE)),
        factCard(page, count > warnings.length ? `First of ${count} warnings` : "Warnings",
            warnings.map(warning => ({ label: warning.nodes, text: warning.text }))),
    ];
}
