// What analyzer/views/html/*.c puts into the page. Unknown figures are null.

/** An index into Report.texts. */
type TextIndex = number;

interface Column {
    name: string | null;
    heading: string;
    kind: "text" | "symbol" | "integer" | "seconds" | "percent" | "ratio";
}

/** Text cells hold a TextIndex. */
type StoredRow = (number | null)[];

/** The whole run, a node, a process or a thread. */
interface Scope {
    level: LevelName;
    /** Its threads, as a range of the run's. */
    first: number;
    count: number;
    label: string;
    node: string | null;
    rank: number | null;
    launch: number | null;
    pid: number | null;
    tid: number | null;
    extreme: "slowest" | "fastest" | null;
    cpu_s: number;
}

type LevelName = "cluster" | "node" | "process" | "thread";

interface Ranking {
    rows: StoredRow[];
    left_out: number;
    caveat: TextIndex | null;
    left_out_pct: number | null;
}

interface Level {
    columns: Record<string, Column[]>;
    scopes: (Scope & { tables: Record<string, Ranking> })[];
    total: number;
}

/** The further tables in a span of time, for each scope that differs from the one above it. */
interface StoredWindow extends Span {
    scopes: (Pick<Scope, "level" | "first" | "count"> & { tables: Record<string, Ranking> })[];
}

type StoredFrame = [parent: number, name: TextIndex, module: TextIndex | null,
    category: TextIndex | null, inclusive_s: number, own_s: number];

interface FlameGraph extends Scope {
    frames: StoredFrame[];
    left_out: number;
    least_s: number;
}

/** Percentages in the order of ACTIVITIES, the function with most time, and any that tie. */
type HeatCell = [number, number, number, number, number, TextIndex | null, number?];

interface HeatMap {
    rows: (Scope & { cells: HeatCell[] })[];
    total: number;
    start_s: number;
    column_s: number;
}

interface BalanceBar extends Scope {
    useful_s: number;
    doubtful_s: number;
    elapsed_s: number;
    least_useful_s: number;
}

interface Balance {
    bars: BalanceBar[];
    /** The first and the last of all scopes. */
    ends: Scope[];
    total: number;
    group_size: number;
}

interface Timeline {
    heat_map: HeatMap;
    balance: Balance;
}

interface Curve {
    metric: string;
    combination: "highest" | "sum" | "mean";
    device: string;
    values: (number | null)[];
}

interface Roofs {
    host: string;
    gflops: number;
    cache_gbytes_per_s: number;
    memory_gbytes_per_s: number;
    columns: Column[];
    rows: StoredRow[];
}

type Cpu = [os_index: number, core: number, cache: number, numa_node: number, socket: number];

interface PlacedThread extends Scope {
    allowed: string;
    last_cpu: number | null;
    cpus_used: number;
    migrations: number;
    preempted_s: number | null;
}

interface NodeMap extends Scope {
    cpu_model: string;
    vector_bits: number;
    cpus: Cpu[];
    threads: PlacedThread[];
    total: number;
}

interface TimedRow {
    own_pct: number;
    inclusive_pct: number | null;
}

interface ListedLine extends TimedRow {
    file: string | null;
    line: number | null;
    text: string | null;
}

interface ListedInstruction extends TimedRow {
    address: string;
    text: string;
    source: string | null;
    depth: number;
    follows_gap: boolean;
}

interface Listing {
    kind: "functions" | "loops";
    id: number;
    function: string;
    source: string | null;
    warnings: string[];
    lines: { rows: ListedLine[], left_out: number };
    instructions: { rows: ListedInstruction[], left_out: number };
}

/** A function or a loop. Only a loop may have a parent other than -1. */
type TickCode = [name: TextIndex, module: TextIndex | null, source: TextIndex | null,
    category: TextIndex, parent: number];

/** Only in listed code. The lines are as "file:line", from the innermost inlined call out. */
type TickLocation = [address: string, ...lines: TextIndex[]];

/** The time-stamped samples. Their call chains form a tree, in which -1 stands for none. */
interface Ticks {
    /** One in this many is kept. */
    stride: number;
    functions: Record<number, TickCode>;
    loops: Record<number, TickCode>;
    sites: [code: number, loop: number, category: TextIndex, location: TickLocation | null,
        ...inlined: TextIndex[]][];
    node_parents: number[];
    node_sites: number[];
    threads: [index: number, tick_ns: number, steps_ms: number[], nodes: number[]][];
}

interface Fact {
    label: string;
    text: string;
}

interface Share {
    name: string;
    pct: number;
}

interface Summary {
    wall_time_s: number;
    cpu_time_s: number;
    nodes: number;
    ranks: number;
    threads: number;
    working_threads: number;
    samples: number;
    rate_hz: number;
    activities: (Share & { key: string, most_pct: number })[];
    mpi_calls: Share[];
    efficiency: string | null;
    losses: { name: string, text: string, low: number, high: number }[];
    headlines: Fact[];
    facts: Fact[];
    has_ended_normally: boolean;
    /** `text` is the name, and then what most of the phase is. */
    phases: (Share & { function: string, text: string, activity_pct: Record<string, number> })[];
    /** `title` is the id, and then any gain after a colon. */
    advice: { id: string, title: string, evidence: string, remedy: string }[];
    warnings: { nodes: string, text: string }[];
    warning_count: number;
}

interface Run {
    name: string;
    path: string;
    command: string;
    started: string;
    /** The options that narrowed the page. */
    filter: Record<"launch" | "ranks" | "nodes" | "time", string | null>;
    trust: string;
    is_doubtful: boolean;
    has_call_chains: boolean;
    summary: Summary;
    /** "functions", "loops", and each further table that has rows. */
    tables: Record<string, { title: string, if_none: string }>;
    levels: Record<LevelName, Level>;
    windows: StoredWindow[];
    flames: FlameGraph[];
    startup_frames: Record<string, true>;
    rank_timeline: Timeline;
    thread_timeline: Timeline;
    resources: {
        start_s: number, column_s: number, combined: Curve[],
        scopes: (Scope & { curves: Curve[] })[],
    };
    roofs: Roofs | null;
    topology: { nodes: NodeMap[], total: number };
    hot_code: Listing[];
    ranks: [rank: number | null, node: TextIndex, useful_s: number, elapsed_s: number][];
    ticks: Ticks;
}

interface ComparedRun {
    /** In Report.runs. */
    index: number;
    name: string;
    threads: number;
    elapsed_s: number;
    speedup: number | null;
    ideal_speedup: number | null;
    efficiency_pct: number | null;
    activities: Summary["activities"];
}

interface ComparedRow {
    function: TextIndex | null;
    source: TextIndex | null;
    loop_id: number | null;
    /** The last of the compared runs that has this code; null for a wait. */
    last_run: number | null;
    times_s: number[];
    change_s: number;
    efficiency_pct: number | null;
    is_noise: boolean;
}

interface Comparison {
    scaling: "none" | "strong" | "weak";
    verdict: string;
    runs: ComparedRun[];
    functions: { rows: ComparedRow[], left_out: number };
    loops: { rows: ComparedRow[], left_out: number };
}

interface Report {
    version: string;
    texts: string[];
    runs: Run[];
    /** One for each way to compare the runs that the page offers, the default first. */
    comparisons: Comparison[];
}

interface Span {
    from: number;
    to: number;
}

/** The part of the run that the reader chose. */
interface Focus {
    level: LevelName;
    /** Those of the level that can be chosen. */
    scopes: Scope[];
    /** A run without samples has none. */
    scope: Scope | undefined;
    /** Tables list all scopes of the level, and `scope` is the whole run. */
    isAll: boolean;
    span: Span | null;
    isWhole: boolean;
}

/** What a view draws from. `route` is the part of the address after "#". */
interface Page {
    report: Report;
    run: Run;
    route: URLSearchParams;
    focus: Focus;
}
