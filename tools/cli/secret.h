/* Reads secrets, which never travel in arguments. */
#pragma once

#include "util/wipe.h"

/* Reads one line of text from the file `path`, or from standard input for NULL or "-"; where that
 * is a terminal, it asks with `prompt` and does not echo. A BOM and line ends around it are
 * dropped. Spaces stay, as a password may have them: g_strstrip() a key or a token. */
RelaySecret *cli_read_secret (const char *path, const char *prompt, GError **error);

/* Asks on the terminal for something that is no secret, and strips the answer. */
char *cli_ask (const char *prompt, GError **error);
