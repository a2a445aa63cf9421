#!/usr/bin/env bats
# The page of a two-rank run, used as a reader would.
# shellcheck disable=SC2016 # jq has its own variables
# bats file_tags=shares-cpus

load html

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    record_phases
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "every stored table equals the JSON report" {
    local kind level flags
    for kind in functions loops; do
        for level in cluster: node:-dn process:-dp thread:-dt; do
            read -ra flags <<<"-d${kind:0:1} ${level#*:}"
            lprof-h5 report "${flags[@]}" --format=json run.h5 >report.json
            page_data run.html "{texts} + (.runs[0].levels.${level%:*} |
                {columns: .columns.$kind, rows: [.scopes[].tables.$kind.rows[]]})" >page.json
            jq -en --slurpfile report report.json --slurpfile page page.json '
                $page[0] as {$texts, $columns, $rows}
                | ($columns | to_entries | map(select(.value.name))) as $named
                | ($rows | map(. as $row | $named | map($row[.key] as $cell |
                    if $cell and (.value.kind | IN("text", "symbol")) then $texts[$cell]
                    else $cell end)) | sort) as $stored
                | ($report[0].rows | map(. as $row | $named | map($row[.value.name] // null))
                    | sort) as $reported
                | ($stored | length) > 2 and $stored == $reported' ||
                fail "$kind differ at the level $level"
        done
    done
}

@test "the summary shows the figures, advice and trust line of the other commands" {
    browse run.html texts '.tile strong' texts '.advice-head b' texts '#trust' \
        click '.pair .meters a' print 'document.querySelector("[aria-current]").id'
    assert_near "$(seen 1 '.[1] | rtrimstr(" s")')" "$(summary_value run.h5 .cpu_time_s)" 0.006
    assert_equal "$(seen 1 '.[2]')" "2 ranks"
    assert_equal "$(seen 2)" "$(summary_value run.h5 '.advice | map(.id) | tojson')"
    assert_contains "$(lprof-h5 report -df --format=csv run.h5 2>&1 >/dev/null)" "$(seen 3 '.[0]')"
    assert_equal "$(seen 4)" tab-functions
}

@test "tables sort, search and change level" {
    local names='td[data-key=function]' shares='td[data-key=coverage_pct]'
    browse run.html click '#tab-functions' texts "$shares" \
        click 'th[data-key=inclusive_pct] button' texts 'td[data-key=inclusive_pct]' \
        click 'th[data-key=inclusive_pct] button' texts 'td[data-key=inclusive_pct]' \
        key / type 'LATE phases.c' texts "$names" texts 'td[data-key=time_s]' \
        click '#level-process' texts 'td[data-key=time_s]' \
        print 'document.getElementById("scope").selectedOptions[0].text' \
        print 'document.getElementById("scope").focus()' key End texts 'td[data-key=scope]' \
        click '#whole' click '#tab-loops' texts 'td[data-key=loop_id]'
    assert_near "$(seen 1 '.[0]')" "$(query run.h5 '.[0].coverage_pct')" 0.051
    assert_near "$(seen 2 '.[0]')" "$(query run.h5 'map(.inclusive_pct) | max')" 0.051
    assert_equal "$(seen 2 'map(tonumber) | . == (sort | reverse)')" true
    assert_equal "$(seen 3 'map(tonumber) | . == sort and .[0] < 1')" true
    assert_equal "$(seen 4)" '["late"]'
    assert_near "$(seen 5 '.[0]')" "$(function_value run.h5 late time_s)" 0.00051
    assert_near "$(seen 6 '.[0]')" \
        "$(query run.h5 '.[] | select(.function == "late" and .rank == 1).time_s' -df -dp)" 0.00051
    assert_contains "$(seen 7)" "rank 1 on"
    assert_contains "$(seen 7)" "(slowest)"
    assert_equal "$(seen 9 sort)" '["rank 0","rank 1"]'
    assert_equal "$(seen 10 '.[0]')" "$(query run.h5 '.[0].loop_id' -dl)"
}

@test "the flame graph has true widths, and zooms by pointer and keyboard" {
    local late='.frame[aria-label=late]'
    local width="parseFloat(document.querySelector('$late').style.width)"
    browse run.html click '#tab-flame' print "$width" \
        click '#search' type late texts '.toolbar .count' \
        click "$late" print "$width" texts '.frame[aria-label=early]' \
        key ArrowUp key Enter print 'document.activeElement.ariaLabel' \
        texts '.frame[aria-label=early]' key Escape print "$width"
    assert_near "$(seen 1)" "$(function_value run.h5 late inclusive_pct)" 0.01
    assert_near "$(seen 2 '.[0] | capture("^1 frame: (?<share>[0-9.]+)%").share')" "$(seen 1)" 0.051
    assert_equal "$(seen 3) $(seen 4)" "100 []"
    assert_equal "$(seen 5) $(seen 6)" 'main ["early"]'
    assert_equal "$(seen 7)" "$(seen 1)"
}

@test "the heat map has the phases in order, and the waiting rank in MPI" {
    local rows='.texts as $texts | .runs[0].rank_timeline.heat_map.rows'
    assert_equal "$(page_data run.html "$rows | map([.label, .extreme])")" \
        '[["rank 0","fastest"],["rank 1","slowest"]]'
    assert_equal "$(page_data run.html "${rows}[1].cells | map(\$texts[.[5] // empty] |
        select(. == \"early\" or . == \"late\")) | [.[0], . == sort, .[-1]]")" \
        '["early",true,"late"]'
    assert_equal "$(page_data run.html "$rows | map(.cells | map(.[1]) | add) | .[0] > .[1]")" true
    local compute_s='.runs[0].rank_timeline.heat_map | .column_s as $step | .rows[1].cells |
        map(.[0]) | add * $step / 100'
    assert_near "$(page_data run.html "$compute_s")" 0.6 0.1

    browse run.html click '#tab-timeline' print 'document.getElementById("heat-map").focus()' \
        key ArrowDown texts '#tooltip div' click '#rows-thread' click '#show-mpi' texts '.heat-labels a'
    assert_contains "$(seen 2 '.[0]')" "rank 1 on"
    assert_contains "$(seen 3)" "rank 0 main"
}

@test "hot loops list their source and instructions, and the topology the threads" {
    local loop
    loop=$(query run.h5 'map(select(.function == "late"))[0].loop_id' -dl)
    browse run.html click '#tab-loops' click "td[data-key=loop_id] a[href\$='loop=$loop']" \
        texts '#source tbody tr' texts '#assembly tbody tr[data-heat] td:first-child' \
        click '#tab-topology' texts .chip texts .cpu hover .chip texts .allowed
    assert_contains "$(seen 1)" "sum = sum * 0.5 + i;"
    assert_near "$(seen 2 'map(tonumber? // 0) | add')" \
        "$(query run.h5 ".[] | select(.loop_id == $loop).coverage_pct" -dl)" 0.6
    assert_equal "$(seen 3 unique)" '["r0","r1"]'
    assert_between "$(seen 5 length)" 1 "$(seen 4 length)"

    lprof-h5 html run.h5 --no-source -o bare.html
    run ! grep -qF 'sum * 0.5' bare.html
}

@test "every view fits a phone, in the dark too, and any address opens" {
    local steps background='getComputedStyle(document.body).backgroundColor'
    mapfile -t steps < <(every_view)
    browse run.html print "$background" scheme dark print "$background" size 360x740 "${steps[@]}" \
        click '#theme' print "$background" \
        print 'location.hash = "view=flame&run=7&scope=length&zoom=-1"' texts '.frame:first-child'
    [[ $(seen 1) != "$(seen 2)" ]]
    assert_equal "$(seen 3,10 | sort -u)" true
    assert_equal "$(seen 11)" "$(seen 1)"
    assert_equal "$(seen 13)" '["whole run"]'
}

@test "the page's policy refuses a request, and the browser tests notice" {
    run ! browse run.html print 'fetch("data:,a").catch(() => "refused")'
    assert_equal "$(seen 1)" refused
    assert_contains "$output" "Content Security Policy"
}

@test "filters narrow the page, which says so" {
    lprof-h5 html run.h5 --ranks=1 --time=0.05- -o part.html
    browse part.html texts '#trust b' texts '.tile strong' click '#tab-timeline' \
        print 'location.hash = "view=code&loop=987654"' texts '.warning code'
    assert_contains "$(seen 4)" '--ranks=1 --time=0.05- run.h5'
    assert_contains "$(seen 1)" "Only ranks 1, from 0.05 s"
    assert_equal "$(seen 2 '.[2]')" "1 rank"
}
