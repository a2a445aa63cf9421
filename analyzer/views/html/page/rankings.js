// The tables of functions, loops and whatever else `report --by` lists, for the chosen part.
/* exported rankingView, rankingRows, readRow, rankingColumns, scopeRows, rowColours, isRanking,
   leftOutNote, tableCommand */

/** @typedef {Record<string, Value>} RankingRow by column key */
/** @typedef {{rows: RankingRow[], basis: Child, tables: Ranking[]}} ShownRows */

/**
 * A narrow window shows the first columns, so those are the ones that matter most.
 * @type {Record<string, string[]>}
 */
const FIRST_COLUMNS = {
    functions: ["function", "coverage_pct", "inclusive_pct", "time_s", "module", "source"],
    loops: ["function", "coverage_pct", "loop_id", "source", "inclusive_pct", "time_s", "limit",
        "level", "vector_pct", "bits", "notes"],
    mpi_site: ["call", "source", "time_s", "late_s", "late_min_s", "blocked_s"],
    region: ["function", "elapsed_s", "work_s", "barrier_wait_s", "lock_wait_s", "serial_wait_s"],
    cause: ["function", "mpi_wait_s", "openmp_wait_s"],
    memory: ["function", "held_bytes", "held_pct"],
    file: ["file", "time_s", "read_bytes", "written_bytes", "access_bytes"],
};

/** @type {Record<string, string>} */
const COLUMN_HELP = {
    coverage_pct: "Share of the scope's CPU time spent in this code itself",
    inclusive_pct: "The same, with everything that it calls or contains",
    time_s: "Own CPU time, summed over the threads",
    time_min_s: "Least own time of a working thread",
    time_avg_s: "Average own time of the working threads",
    time_max_s: "Most own time of a working thread",
    time_min_s_at: "The thread with the least: rank, and thread id unless it is the main thread",
    time_max_s_at: "The thread with the most: rank, and thread id unless it is the main thread",
    time_stddev_s: "Standard deviation over the working threads",
    blocked_s: "Time asleep here, where known",
    vector_pct: "Share of the floating-point arithmetic instructions that are packed",
    late_s: "The part in which some rank was still outside MPI, where the samples tell",
    late_min_s: "The waiting for late ranks that the samples prove",
    mpi_wait_s: "How long other ranks waited in MPI while this code ran",
    openmp_wait_s: "How long other threads waited in OpenMP while this code ran",
    work_s: "Time outside the OpenMP runtime, summed over the threads",
    barrier_wait_s: "Waiting for the other threads of the region",
    lock_wait_s: "Waiting for a critical section or a lock",
    serial_wait_s: "Workers waiting for the next region",
    imbalance_pct: "How far the average thread's work is below that of the busiest",
    held_bytes: "First touched here, and still resident at the peak",
    touched_bytes: "The same, with what was freed again",
    bits: "Widest packed arithmetic, and the width that the node offers",
};

/** @param {string} kind */
function isRanking(kind) {
    return kind === "functions" || kind === "loops";
}

/**
 * The JSON report's name for the column, where it has one.
 * @param {Column} column
 * @param {number} index
 * @param {Column[]} columns
 */
function columnKey(column, index, columns) {
    if (column.name) return column.name;
    return column.heading === "at" ? `${columns[index - 1].name}_at` : column.heading.toLowerCase();
}

/**
 * @param {Page} page
 * @param {string} kind
 * @param {Level} level
 * @param {Level["scopes"]} scopes
 * @returns {RankingRow[]}
 */
function rankingRows(page, kind, level = page.run.levels.cluster, scopes = level.scopes) {
    const columns = level.columns[kind];
    return scopes.flatMap(scope => scope.tables[kind].rows.map(
        cells => ({ scope: scope.label, ...readRow(page.report, columns, cells) })));
}

/**
 * @param {Report} report
 * @param {Column[]} columns
 * @param {StoredRow} cells
 * @returns {RankingRow}
 */
function readRow({ texts }, columns, cells) {
    return Object.fromEntries(cells.map((cell, index) => [columnKey(columns[index], index, columns),
        cell !== null && isText(columns[index]) ? texts[cell] : cell]));
}

/**
 * The rows for the chosen part of the run. They are the stored ones where the page has those, and
 * otherwise come from the time-stamped samples. `basis` is a note on what they rest on.
 * @param {Page} page
 * @param {string} kind
 * @returns {ShownRows}
 */
function focusedRows(page, kind) {
    const { level: name, scope, isAll, span } = page.focus;
    const level = page.run.levels[name];
    const stored = level.scopes.filter(
        one => kind in one.tables && (isAll || scope && isSameScope(one, scope)));
    const command = `${reportCommand(kind, name)} --format=csv`;
    if (!scope || stored.length > 0 && !span) {
        const rows = rankingRows(page, kind, level, stored);
        const tables = stored.map(one => one.tables[kind]);
        return { rows, tables, basis: leftOutNote(page, kind, tables, command) };
    }
    if (!isRanking(kind)) return nearestRows(page, kind, isAll ? stored : [scope], command);
    const sums = (isAll ? stored : [scope]).map(one => new TickSums(page, one));
    const basis = (isAll ? new TickSums(page, scope) : sums[0]).note(page, command);
    return { rows: sums.flatMap(sum => sum.rows(kind)), basis, tables: [] };
}

/**
 * The same, but never of several scopes in one table.
 * @param {Page} page
 * @param {string} kind
 */
function scopeRows(page, kind) {
    const level = page.focus.isAll ? "cluster" : page.focus.level;
    return focusedRows({ ...page, focus: { ...page.focus, level, isAll: false } }, kind).rows;
}

/**
 * @param {string} kind
 * @param {LevelName} level
 */
function reportCommand(kind, level) {
    const flag = { cluster: "", node: " -dn", process: " -dp", thread: " -dt" }[level];
    return `report ${isRanking(kind) ? `-d${kind[0]}` : `--by=${kind.replace(/_/g, "-")}`}${flag}`;
}

/**
 * Waits are found by comparing the ranks, so the command for a further table keeps them all.
 * @param {Page} page
 * @param {string} kind
 * @param {string} command
 */
function tableCommand(page, kind, command) {
    return commandFor(page, command, isRanking(kind) ? page.focus.scope : {});
}

/**
 * A row has the colour of its function's category.
 * @param {Page} page
 * @returns {(row: RankingRow) => string}
 */
function rowColours(page) {
    const rows = rankingRows(page, "functions");
    const categories = new Map(rows.map(row => [`${row.module} ${row.function}`, row.category]));
    return row => categoryColour(
        String(row.category || categories.get(`${row.module} ${row.function}`)));
}

/**
 * @param {Page} page
 * @param {string} kind
 * @param {Level} level
 * @returns {TableColumn<RankingRow>[]}
 */
function rankingColumns(page, kind, level) {
    const colourOf = rowColours(page);
    const found = focusedFrames(page);
    const names = new Set(found ? found.frames.map(frame => frame.name) : []);
    /** @type {Record<string, (row: RankingRow, text: string) => Child>} */
    const drawers = {
        function: (row, text) => names.has(String(row.function)) ?
            link({ view: "flame", search: row.function, only: 1 }, text) : text,
        source: (row, text) => {
            const code = isRanking(kind) ? listingOf(page.run, row) : listingAt(page.run, text);
            return code ? link(listingSettings(code), text) : text;
        },
        loop_id: (row, text) => link({ view: "code", loop: row.loop_id }, text),
        coverage_pct: row => meteredPercent(Number(row.coverage_pct), colourOf(row)),
    };
    const columns = level.columns[kind].map((column, index, all) => {
        const key = columnKey(column, index, all);
        /** @param {RankingRow} row */
        const value = row => row[key];
        return { ...column, key, value, draw: drawers[key], help: COLUMN_HELP[key] };
    });
    const first = FIRST_COLUMNS[kind] || [];
    return first.flatMap(key => columns.filter(column => column.key === key))
        .concat(columns.filter(column => !first.includes(column.key)));
}

/**
 * Whether a column is worth showing. The spread is not when there is only one thread, and neither
 * are sleep and system time when all their cells are empty.
 * @param {string} key a column's
 * @param {RankingRow[]} rows
 */
function isInformative(key, rows) {
    if (/^time_(min|avg|max|stddev)|^threads$/.test(key)) {
        return rows.some(row => row.time_max_s !== row.time_s || row.time_min_s !== row.time_s);
    }
    return !["blocked_s", "system_s"].includes(key) || rows.some(row => row[key]);
}

/**
 * @param {Page} page
 * @param {string} kind
 * @param {Ranking[]} tables
 * @param {string} command
 */
function leftOutNote(page, kind, tables, command) {
    const rows = tables.reduce((sum, table) => sum + table.left_out, 0);
    const percent = formatPercent(Math.max(...tables.map(table => Number(table.left_out_pct))));
    const share = tables.length > 1 ? `at most ${percent} of a ${page.focus.level}'s` :
        `${percent} of the`;
    return rows > 0 && note(`Left out of this page: ${countOf(rows, "further row")}`,
        isRanking(kind) && ` with ${share} time`, ". ",
        tableCommand(page, kind, command), " has them all.");
}

/**
 * @param {Page} page
 * @param {string} kind
 */
function rankingView(page, kind) {
    const { level: levelName, scopes, isAll } = page.focus;
    const level = page.run.levels[levelName];
    const { rows, basis, tables } = focusedRows(page, kind);
    const isOfWholeRun = !(kind in level.columns) || rows.some(row => row.scope === "whole run");
    const columns = rankingColumns(page, kind, isOfWholeRun ? page.run.levels.cluster : level)
        .filter(({ key }) => !isRanking(kind) || isInformative(key, rows));
    if (isAll && !isOfWholeRun) {
        columns.unshift(tableColumn("scope", LEVEL_LABELS[levelName], "text"));
    }
    const route = new URLSearchParams(page.route);
    if (!route.has("sort") && isRanking(kind)) route.set("sort", "coverage_pct");
    const table = new SortableTable(columns, rows, route);
    // Of several scopes' caveats, the longest says most.
    const caveat = tables.flatMap(one => one.caveat === null ? [] : page.report.texts[one.caveat])
        .sort((first, second) => first.length - second.length).pop();
    const { title, if_none: ifNone } = page.run.tables[kind];
    return [element("section", { class: "card" },
        element("div", { class: "toolbar" }, element("h2", {}, title), table.searchBox("Search")),
        basis,
        caveat !== undefined && note(...prose(caveat)),
        rows.length ? table.root : note(ifNone),
        selectionNote(page, isAll ? level.scopes.length : scopes.length, level.total, levelName))];
}
