// The flame graph, callers on top. It draws only the frames that are wide enough to see.
/* exported flameView */

const FRAME_HEIGHT = 20;
const LEAST_FRAME_PIXELS = 2;
const CHARACTER_PIXELS = 6.8;
const LEAST_LABEL_LENGTH = 4;

class Flame {
    /**
     * @param {Frame[]} frames
     * @param {URLSearchParams} route
     */
    constructor(frames, route) {
        this.frames = frames;
        this.zoomed = frames[chosenIndex(route, "zoom", frames)];
        /** @type {Map<Frame, HTMLElement>} */
        this.drawn = new Map();
        /** @type {Set<Frame> | null} */
        this.matching = null;
        /** By frame, the time in it that lies in or beneath a match. */
        this.matched = new Float64Array(frames.length);
        this.keepsOnlyMatches = route.has("only");
        this.root = element("div", { id: "flame" });
        this.status = element("span", { class: "count", role: "status" });
        this.reset = element("button", { id: "reset" }, "Reset zoom");
        this.reset.addEventListener("click", () => this.zoom(frames[0]));
        this.only = element("button",
            { id: "only", "aria-pressed": String(this.keepsOnlyMatches) }, "Only these chains");
        this.only.addEventListener("click",
            () => go({ only: this.keepsOnlyMatches ? null : 1, zoom: null }));
        this.pixels = innerWidth;
        this.search(route.get("search") || "");
        // Its width is known only once it is in the page. It must fit before it is first painted.
        queueMicrotask(() => this.fit());
        new ResizeObserver(() => requestAnimationFrame(() => this.fit())).observe(this.root);
    }

    fit() {
        if (!this.root.isConnected || this.root.clientWidth === this.pixels) return;
        const focused = [...this.drawn].find(([, node]) => node === document.activeElement);
        this.draw();
        this.focus(focused && focused[0]);
    }

    /** @param {string} text */
    search(text) {
        const found = this.matching = matchingFrames(this.frames, text);
        /** @type {Set<Frame | null>} */
        const covered = new Set();
        /** @type {Set<Frame | null>} */
        const inZoom = new Set([this.zoomed]);
        for (const frame of this.frames) {
            if (found && found.has(frame) || covered.has(frame.parent)) covered.add(frame);
            if (inZoom.has(frame.parent)) inZoom.add(frame);
        }
        for (const frame of [...this.frames].reverse()) {
            this.matched[frame.id] = covered.has(frame) ? frame.inclusive :
                frame.children.reduce((sum, child) => sum + this.matched[child.id], 0);
        }
        const count = found ? found.size : 0;
        const inside = [...found || []].filter(frame => inZoom.has(frame)).length;
        this.status.textContent = found && countOf(inside, "frame") +
            (inside ? `: ${this.amount(this.matched[this.zoomed.id])} with callees` : "") +
            (inside < count ? `, and ${formatCount(count - inside)} outside the zoom` : "");
        this.only.hidden = count === 0;
        this.draw();
    }

    /**
     * The seconds that decide how wide it is drawn.
     * @param {Frame} frame
     */
    weight(frame) {
        const isNarrowed = this.keepsOnlyMatches && this.matched[this.zoomed.id] > 0;
        return isNarrowed ? this.matched[frame.id] : frame.inclusive;
    }

    /**
     * Each zoom has its own address, so Back undoes it.
     * @param {Frame} frame
     */
    zoom(frame) {
        this.focus(frame);
        go({ zoom: frame.id || null });
    }

    /** @param {Frame | null | undefined} frame */
    focus(frame) {
        const node = frame && this.drawn.get(frame);
        if (node) node.focus();
    }

    draw() {
        /** @type {Frame[]} */
        const callers = [];
        for (let frame = this.zoomed.parent; frame; frame = frame.parent) callers.unshift(frame);
        this.drawn.clear();
        const pixels = this.pixels = this.root.clientWidth || innerWidth;
        callers.forEach((frame, depth) =>
            this.drawFrame(frame, depth, 0, 1, pixels).classList.add("caller"));

        const whole = this.weight(this.zoomed);
        let deepest = 0;
        const pending = [{ frame: this.zoomed, depth: callers.length, left: 0 }];
        for (const { frame, depth, left } of pending) {
            const node = this.drawFrame(frame, depth, left, this.weight(frame) / whole, pixels);
            deepest = depth;
            let next = left;
            const children = [...frame.children].sort((a, b) => this.weight(b) - this.weight(a));
            for (const child of children) {
                const width = this.weight(child) / whole;
                if (width * pixels >= LEAST_FRAME_PIXELS) {
                    pending.push({ frame: child, depth: depth + 1, left: next });
                } else if (this.matched[child.id] > 0) {
                    node.classList.add("holds-match");
                }
                next += width;
            }
        }
        this.root.replaceChildren();
        this.drawn.forEach(node => this.root.append(node));
        styled(this.root, { height: `${(deepest + 1) * FRAME_HEIGHT}px` });
        this.reset.disabled = callers.length === 0;
    }

    /**
     * @param {Frame} frame
     * @param {number} depth
     * @param {number} left as a share of the graph's width
     * @param {number} width likewise
     * @param {number} pixels the graph's width
     */
    drawFrame(frame, depth, left, width, pixels) {
        const room = width * pixels / CHARACTER_PIXELS;
        const node = element("button", {
            id: `frame-${frame.id}`, class: `frame paint-${frame.colour}`, "aria-label": frame.name,
            tabindex: frame === this.zoomed ? 0 : -1,
        }, room >= LEAST_LABEL_LENGTH && fitName(frame.name, room));
        node.classList.toggle("inlined", frame.isInlined);
        if (this.matching && this.matching.size > 0) {
            node.classList.add(this.matching.has(frame) ? "match" : "other");
        }
        styled(node, {
            top: `${depth * FRAME_HEIGHT}px`, left: `${100 * left}%`, width: `${100 * width}%`,
        });
        node.addEventListener("click", () => this.zoom(frame));
        node.addEventListener("keydown", event => this.press(event, frame));
        this.drawn.set(frame, explain(node, () => this.describe(frame)));
        return node;
    }

    /** @param {number} seconds */
    amount(seconds) {
        const percent = 100 * seconds / this.frames[0].inclusive;
        return `${formatPercent(percent)} (${formatSeconds(seconds)})`;
    }

    /** @param {Frame} frame */
    describe(frame) {
        return [frame.name, frame.isInlined ? "inlined" : frame.module,
            `${this.amount(frame.inclusive)} with callees`, `${this.amount(frame.own)} own`];
    }

    /**
     * @param {KeyboardEvent} event
     * @param {Frame} frame
     */
    press(event, frame) {
        const siblings = [...this.drawn.keys()].filter(other => other.parent === frame.parent);
        /** @type {Record<string, () => void>} */
        const actions = {
            ArrowUp: () => this.focus(frame.parent),
            ArrowDown: () => this.focus(frame.children.find(child => this.drawn.has(child))),
            ArrowLeft: () => this.focus(siblings[siblings.indexOf(frame) - 1]),
            ArrowRight: () => this.focus(siblings[siblings.indexOf(frame) + 1]),
            Escape: () => this.zoom(this.frames[0]),
        };
        if (!(event.key in actions) || event.altKey) return;
        event.preventDefault();
        actions[event.key]();
    }
}

/**
 * The figures of the frame that the graph is zoomed to. A touch screen has no pointer to show them.
 * @param {Flame} flame
 */
function zoomedFigures(flame) {
    const [name, ...figures] = flame.describe(flame.zoomed);
    return flame.zoomed.parent && element("p", { id: "zoomed" },
        element("b", {}, name), ` · ${figures.filter(Boolean).join(" · ")}`);
}

/** @param {Page} page */
function flameView(page) {
    const found = focusedFrames(page);
    if (!found || found.frames.length === 1) {
        return [card("Flame graph", note("No samples."), found && found.basis)];
    }
    const flame = new Flame(found.frames, page.route);
    const colours = new Set(found.frames.map(frame => frame.colour));
    return [element("section", { class: "card" },
        element("div", { class: "toolbar" }, flame.reset, flame.only, flame.status,
            searchBox("Highlight functions", page.route.get("search") || "", search => {
                remember({ search });
                flame.search(search);
            })),
        legend([
            { key: "compute", name: "Program" }, { key: "python", name: "Python" },
            { key: "library", name: "Libraries" }, { key: "gpu", name: "GPU" },
            { key: "mpi", name: "MPI" }, { key: "openmp", name: "OpenMP and threads" },
            { key: "io", name: "I/O" }, { key: "system", name: "System" },
        ].filter(({ key }) => colours.has(key))),
        !page.run.has_call_chains && note("Without call chains (btm=off), the graph is flat."),
        flame.root,
        zoomedFigures(flame),
        note(flame.keepsOnlyMatches ? "Width is the CPU time in or beneath the matching frames" :
            "Width is CPU time", ", and inlined frames are paler. Click a frame to zoom, or use ",
        "the arrow keys, Enter and Escape. A yellow line marks a frame above matches that are ",
        "too narrow to draw."),
        found.basis,
        framesLeftOutNote(found.graph))];
}
