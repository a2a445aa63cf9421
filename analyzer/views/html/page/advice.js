// What to try, with links to the views that hold the evidence.
/* exported adviceCard, linkedProse */

/** Views by the words in an advice's id. Those that the run has no figures for are skipped. */
const EVIDENCE_VIEWS = [
    { words: /unbound|oversubscribed|cpu-contention|too-few/, views: ["topology"] },
    { words: /openmp|thread|serial|lock/, views: ["by-region", "by-cause", "timeline"] },
    { words: /mpi|rank|stalled/, views: ["by-mpi_site", "by-cause", "timeline"] },
    { words: /\bio\b/, views: ["tree", "by-file", "timeline"] },
    { words: /memory|allocated/, views: ["by-memory", "timeline"] },
    { words: /asleep|system/, views: ["functions", "timeline"] },
    { words: /gil|copying/, views: ["tree", "timeline"] },
    { words: /gpu/, views: ["timeline"] },
    { words: /loop|vector|access|bandwidth|chain|division|branches/, views: ["loops", "roofline"] },
];

/**
 * Sentences about the whole run, in which "loop 42" and "rank 3" are links.
 * @param {Page} page
 * @param {string} text
 * @returns {Child[]}
 */
function linkedProse(page, text) {
    return prose(text).flatMap(/** @returns {Child[]} */ part => typeof part !== "string" ? [part] :
        part.split(/\b((?:loop|rank) \d+(?![.,]\d|%))\b/i).map((piece, index) => {
            const number = Number(piece.slice("loop ".length));
            if (index % 2 === 0) return piece;
            return link(/^l/i.test(piece) ? { view: "code", loop: number, ...WHOLE_RUN } :
                { view: "functions", ...WHOLE_RUN, ...scopeSettings(page.run, { rank: number }) },
            piece);
        }));
}

/**
 * The views that the advice's commands name, and those of its subject.
 * @param {Page} page
 * @param {Summary["advice"][0]} advice
 */
function evidenceLinks(page, { id, evidence, remedy }) {
    const offered = viewsOf(page.report, page.run);
    const tables = (`${evidence} ${remedy}`.match(/--by=[\w-]+/g) || [])
        .map(option => `by-${option.slice("--by=".length).replace(/-/g, "_").replace(/s$/, "")}`);
    const subject = EVIDENCE_VIEWS.find(({ words }) => words.test(id));
    const views = [...new Set([...tables, ...subject ? subject.views : []])]
        .filter(view => view in offered);
    const loop = /\bloop (\d+)/i.exec(evidence);
    const [code] = (evidence.match(/[^\s(]+:\d+/g) || [])
        .flatMap(source => listingAt(page.run, source) || []);
    const links = views.map(view => link({ view, ...WHOLE_RUN }, offered[view].name));
    const settings = loop ? { view: "code", loop: loop[1] } : code && listingSettings(code);
    if (settings) links.unshift(link({ ...settings, ...WHOLE_RUN }, "The code"));
    return links.length ? links : [link({ view: "functions", ...WHOLE_RUN }, "Functions")];
}

/**
 * @param {Page} page
 * @param {Summary["advice"][0]} advice
 */
function adviceItem(page, advice) {
    const { id, title, evidence, remedy } = advice;
    const gain = title.slice(`${id}: `.length);
    const badge = gain && element("span", { class: "badge" }, gain);
    return element("li", { "data-id": id },
        element("div", { class: "advice-head" }, element("b", {}, id), badge),
        element("p", {}, ...linkedProse(page, evidence)),
        element("p", { class: "remedy" }, ...linkedProse(page, remedy)),
        element("p", { class: "evidence" }, "Evidence:", ...evidenceLinks(page, advice)));
}

/**
 * @param {Page} page
 * @param {string} title
 * @param {Summary["advice"]} advice
 */
function adviceCard(page, title, advice) {
    return card(title, advice.length ?
        element("ol", { class: "advice" }, ...advice.map(one => adviceItem(page, one))) :
        note("No fault stands out. To save time, see whether the program's settings let its ",
            "largest phase run less often."));
}
