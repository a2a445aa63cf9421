/* The exit statuses by which a shell reports what became of a command. */
#pragma once

enum {
    SHELL_CANNOT_RUN = 126,
    SHELL_SIGNAL_BASE = 128, /* plus the number of the signal that killed it */
};
