#!/usr/bin/env bats
# The archive of `make portable`. `make test-portable` runs this, as root.

load ../../slurm/cluster

# Writes a program that runs its arguments with our libraries made unloadable, in the caller's
# mount namespace. slurmd needs two of them itself, and gets copies through its environment.
write_hider() {
    local system name
    system=/usr/lib/$(uname -m)-linux-gnu
    mkdir "$BATS_FILE_TMPDIR/for-slurm"
    cp "$system"/lib{hwloc.so.15,udev.so.1} "$BATS_FILE_TMPDIR/for-slurm"
    {
        echo '#!/bin/sh -e'
        # mount itself needs the last of these.
        for name in Zydis aec bz2 capstone deflate dw elf glib-2.0 hdf5_serial hwloc jansson lzma \
            pfm sz unwind "unwind-$(uname -m)" xxhash z zstd udev pcre2-8; do
            realpath "$system/lib$name".so.* | sort -u | sed 's|^|mount --bind /dev/null |'
        done
        echo "LD_LIBRARY_PATH=$BATS_FILE_TMPDIR/for-slurm exec \"\$@\""
    } >"$HIDER"
    chmod +x "$HIDER"
}

setup_file() {
    export TOP HIDER=$BATS_FILE_TMPDIR/hider
    mkdir "$BATS_FILE_TMPDIR/any place"
    tar -xzf "$LPROF_ARCHIVE" -C "$BATS_FILE_TMPDIR/any place"
    TOP=$(echo "$BATS_FILE_TMPDIR/any place"/*)
    "$TOP/build-plugin"
    write_hider
    LPROF_BUILD=$TOP start_cluster --slurmd-wrapper="$HIDER"
}

bare() {
    admin unshare --mount "$HIDER" "$@"
}

@test "the archive has one top folder, the licences, and a plugin that needs only libc" {
    assert_equal "$(tar -tzf "$LPROF_ARCHIVE" | cut -d/ -f1 | sort -u)" "lprof-$(<"$LPROF_SOURCE/VERSION")"
    for library in glib hdf5 hwloc pfm zydis capstone dw unwind iberty; do
        grep -qi copyright "$TOP/share/licenses/lib$library"*
    done
    "$LPROF_SOURCE/tools/check-plugin" "$TOP/lib/slurm/lprof.so"
}

@test "it profiles a two-node job where none of our libraries can be loaded" {
    needs_root
    run -127 bare "$LPROF_BUILD/bin/lprof-h5" --version
    run -127 bare srun -N2 env -i "$LPROF_BUILD/libexec/lprof/lprof-collector"
    bare lprof-h5 doctor
    run -0 bare salloc -N2 lprof-h5 doctor --self-test
    assert_lines "$output" '^n[12], cpu-clock' 4
    assert_lines "$output" '^ok +page faults' 2
}

@test "it shows instructions where the system's Capstone cannot be loaded" {
    needs_root
    run -124 bare lprof-h5 record xp=run.h5 -- timeout 0.3 sh -c 'while :; do :; done'
    bare lprof-h5 html run.h5 -o page.html
    grep -Eq '(mov|ldr)[a-z]* ' page.html
}

@test "it passes the self-test in a root that holds only glibc 2.28" {
    needs_root
    local root=$BATS_TEST_TMPDIR/root
    mkdir -p "$root"/{lib64,proc,sys,dev,tmp}
    ln -s lib64 "$root/lib"
    cp -L "$LPROF_OLD_ROOT"/lib64/{ld-linux*,lib{c,m,dl,pthread,rt}.so.?} "$root/lib64"
    cp -R "$TOP" "$root/any place"
    assert_contains "$(chroot "$root" /lib64/libc.so.6)" "version 2.28"
    # shellcheck disable=SC2016
    run -0 unshare --mount sh -ec 'for folder in proc sys dev; do mount --rbind /$folder "$0/$folder"; done
        TMPDIR=/tmp chroot "$0" "/any place/bin/lprof-h5" doctor --self-test' "$root"
    assert_lines "$output" '^ok +page faults' 1
}
