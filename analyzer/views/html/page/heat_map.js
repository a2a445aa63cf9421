// The heat map: a row for each rank or thread, and time from left to right.
/* exported ACTIVITIES, HeatChart */

const ACTIVITIES = [
    { key: "compute", name: "Compute" },
    { key: "mpi", name: "MPI" },
    { key: "openmp", name: "OpenMP" },
    { key: "io", name: "I/O" },
    { key: "system", name: "System" },
];
const HEAT_MAP_HEIGHT = 420;
const TALLEST_HEAT_ROW = 64;
const LEAST_STACKED_ROW = 14;
const HEAT_LABEL_HEIGHT = 16;

class HeatChart {
    /**
     * @param {Page} page
     * @param {HeatMap} map
     * @param {string} shown an activity's key, or "all"
     */
    constructor(page, map, shown) {
        this.page = page;
        this.map = map;
        this.texts = page.report.texts;
        this.columns = map.rows[0].cells.length;
        this.rowHeight = Math.min(Math.ceil(HEAT_MAP_HEIGHT / map.rows.length), TALLEST_HEAT_ROW);
        this.isStacked = shown === "all" && this.rowHeight >= LEAST_STACKED_ROW;
        this.row = this.column = 0;
        this.cursor = styled(element("i", { class: "cursor", hidden: "" }),
            { width: `${100 / this.columns}%`, height: `${this.rowHeight}px` });
        /** @type {number | null} the column at which a span that is being chosen starts */
        this.anchor = null;
        this.band = element("i", { class: "band" });
        this.drawBand(page.focus.span);
        this.canvas = element("canvas", {
            id: "heat-map", tabindex: 0, role: "img", width: this.columns,
            height: map.rows.length * this.rowHeight,
            "aria-label": "Heat map of activity over time; the arrow keys read out its cells",
        });
        styled(this.canvas, { height: `${this.canvas.height}px` });
        this.paint(shown);
        this.listen();
        const longest = Math.max(...map.rows.map(row => row.label.length));
        this.root = styled(element("div", { class: "heat" }, this.drawLabels(),
            element("div", { class: "heat-plot" }, this.canvas, this.band, this.cursor),
            this.drawAxis()), { "--label": `${longest}ch` });
    }

    /** @param {number} column */
    time(column) {
        return this.map.start_s + column * this.map.column_s;
    }

    /** @param {Span | null} span */
    drawBand(span) {
        this.band.hidden = !span;
        if (!span) return;
        const [left, right] = [span.from, span.to].map(time => 100 *
            Math.min(Math.max((time - this.map.start_s) / this.map.column_s / this.columns, 0), 1));
        styled(this.band, { left: `${left}%`, width: `${right - left}%` });
    }

    /** From the anchor to the cursor. */
    draggedSpan() {
        const ends = [this.anchor === null ? this.column : this.anchor, this.column];
        return { from: this.time(Math.min(...ends)), to: this.time(Math.max(...ends) + 1) };
    }

    chooseSpan() {
        const { from, to } = this.draggedSpan();
        go(spanSettings(from, to));
    }

    /**
     * Rows that are tall enough stack their activities; thinner ones show the largest.
     * @param {string} shown
     */
    paint(shown) {
        const pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
        const style = getComputedStyle(document.documentElement);
        const colours = ACTIVITIES.map(activity => style.getPropertyValue(`--${activity.key}`));
        const height = this.rowHeight - Math.floor(Math.sqrt(this.rowHeight) / 2);
        pen.fillStyle = style.getPropertyValue("--sunken");
        this.map.rows.forEach((_, row) =>
            pen.fillRect(0, row * this.rowHeight, this.columns, height));

        this.map.rows.forEach(({ cells }, row) => cells.forEach((cell, column) => {
            const shares = ACTIVITIES.map(({ key }, index) =>
                shown === "all" || shown === key ? Number(cell[index]) / 100 : 0);
            const largest = shares.indexOf(Math.max(...shares));
            let bottom = row * this.rowHeight + height;
            for (const index of this.isStacked ? shares.keys() : [largest]) {
                const part = this.isStacked ? shares[index] * height : height;
                bottom -= part;
                pen.fillStyle = colours[index];
                pen.globalAlpha = this.isStacked ? 1 : shares[index];
                pen.fillRect(column, bottom, 1, part);
            }
        }));
    }

    /** Labels as many rows as there is room for, the chosen, slowest and fastest first. */
    drawLabels() {
        const rows = this.map.rows;
        const distance = this.rowHeight >= HEAT_LABEL_HEIGHT ?
            1 : 1.5 * HEAT_LABEL_HEIGHT / this.rowHeight;
        const { focus } = this.page;
        const extremes = [...rows.keys()].filter(index => rows[index].extreme);
        const chosen = [...rows.keys()].filter(index => isChosen(focus, rows[index]));
        /** @type {number[]} */
        const labelled = [];
        for (const index of [...chosen, ...extremes, ...rows.keys()]) {
            if (labelled.every(other => Math.abs(other - index) >= distance)) labelled.push(index);
        }
        return element("div", { class: "heat-labels" }, ...labelled.map(index => {
            const { extreme, label } = rows[index];
            const node = fill(link(scopeSettings(this.page.run, rows[index])), {
                class: extreme, title: scopeName(rows[index]),
                "aria-current": isChosen(focus, rows[index]) ? "true" : null,
            }, [extreme && element("small", {}, extreme), label]);
            return styled(node, { top: `${(index + 0.5) * this.rowHeight}px` });
        }));
    }

    drawAxis() {
        const { start_s: start, column_s: step } = this.map;
        const span = step * this.columns;
        const count = innerWidth < 700 ? 4 : 10;
        const [, distance] = ticksUpTo(span, count);
        const first = Math.ceil(start / distance) * distance;
        const ticks = ticksUpTo(span, count).map(tick => Number((first + tick).toPrecision(9)))
            .filter(tick => tick - start < span * (1 - 0.5 / count));
        return element("div", { class: "heat-axis" }, ...ticks.map(tick =>
            styled(element("span", {}, `${tick} s`), { left: `${100 * (tick - start) / span}%` })));
    }

    /** Dragging chooses a span, and a click a row. A tap only shows the cell's figures. */
    listen() {
        /** @param {PointerEvent} event */
        const follow = event => this.point(Math.floor(event.offsetY / this.rowHeight),
            Math.floor(event.offsetX / this.canvas.clientWidth * this.columns));
        const drop = () => {
            this.anchor = null;
            this.drawBand(this.page.focus.span);
        };
        this.canvas.onpointermove = follow;
        this.canvas.onpointerdown = event => {
            follow(event);
            if (event.button !== 0) return;
            this.anchor = this.column;
            this.canvas.setPointerCapture(event.pointerId);
        };
        this.canvas.onpointerup = event => {
            if (this.anchor === null) return;
            if (this.anchor !== this.column) this.chooseSpan();
            else if (event.pointerType !== "touch") this.chooseRow();
            drop();
        };
        this.canvas.onpointercancel = drop;
        this.canvas.onfocus = () =>
            this.canvas.matches(":focus-visible") && this.point(this.row, this.column);
        this.canvas.onblur = () => this.cursor.hidden = true;
        this.canvas.onpointerleave = event => event.pointerType === "touch" || this.leave();
        this.canvas.onkeydown = event => this.press(event);
    }

    chooseRow() {
        go(scopeSettings(this.page.run, this.map.rows[this.row]));
    }

    leave() {
        this.cursor.hidden = true;
        hideTooltip();
    }

    /**
     * Shift with the arrow keys marks a span. Enter chooses it, or else the row.
     * @param {KeyboardEvent} event
     */
    press(event) {
        /** @type {Record<string, number[]>} */
        const moves = {
            ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
        };
        if (event.key === "Enter" && this.anchor === null) this.chooseRow();
        else if (event.key === "Enter") this.chooseSpan();
        if (event.key === "Escape") go(spanSettings(null, null));
        if (!(event.key in moves) || event.altKey) return;
        event.preventDefault();
        if (!event.shiftKey) this.anchor = null;
        else if (this.anchor === null) this.anchor = this.column;
        this.point(this.row + moves[event.key][0], this.column + moves[event.key][1]);
    }

    /**
     * @param {number} row
     * @param {number} column
     */
    point(row, column) {
        this.row = Math.min(Math.max(row, 0), this.map.rows.length - 1);
        this.column = Math.min(Math.max(column, 0), this.columns - 1);
        this.cursor.hidden = false;
        this.drawBand(this.anchor === null ? this.page.focus.span : this.draggedSpan());
        styled(this.cursor, {
            top: `${this.row * this.rowHeight}px`, left: `${100 * this.column / this.columns}%`,
        });

        const scope = this.map.rows[this.row];
        const cell = scope.cells[this.column];
        const from = this.time(this.column);
        const [name, ties] = [cell[5] === null ? null : shortName(this.texts[cell[5]]), cell[6]];
        const shares = ACTIVITIES.map((item, index) => ({ ...item, value: `${cell[index]}%` }));
        const box = this.cursor.getBoundingClientRect();
        showTooltip(box.right, box.bottom, [
            scopeName(scope),
            `${formatSeconds(from)} to ${formatSeconds(from + this.map.column_s)}`,
            legend(shares.filter((_, index) => cell[index])),
            ties ? `A tie between ${name} and ${countOf(ties, "other function")}` :
                name ? `Most in ${name}` : "No samples",
        ]);
    }
}
