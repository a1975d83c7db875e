/* Where g_info, g_message and g_warning go: standard error, one safe line each. */
#pragma once

/* For a daemon: all of them, with the time. */
void log_events(void);

/* For a command that someone waits on: only what is amiss. */
void log_troubles(void);
