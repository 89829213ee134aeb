/* Reads files and answers. Secrets come only this way, never in arguments.
 *
 * A `path` of NULL or "-" is standard input. Files are UTF-8, and a BOM is dropped; what a person
 * types is in the locale's encoding. */
#pragma once

#include "net/connector.h"
#include "util/wipe.h"

/* Reads up to 16 KiB; on a terminal one line or indented JSON, after `prompt` and without echo. */
RelaySecret *cli_read_secret_text (const char *path, const char *prompt, GError **error);

/* Likewise, but it must be one line, and the line ends around it are dropped. Spaces stay, as a
 * password may have them: cli_unwrap() a key or a token. */
RelaySecret *cli_read_secret (const char *path, const char *prompt, GError **error);

/* Fails, naming the file, if anything but space follows the first line. */
gboolean cli_check_one_line (const char *path, const char *text, GError **error);

gboolean cli_is_quoted (const char *text, gsize length);

/* Drops, in place, what copying puts around a value that can have none of it: space, invisible
 * characters and a pair of quotes. Returns `text`, which may be NULL. */
char *cli_unwrap (char *text);

/* Reads up to `max_kib` KiB of text. Its lines end in LF, and the last in nothing. */
char *cli_read_text (const char *path, guint max_kib, GError **error);

/* Asks for one line, with echo, and strips it. It takes the next line of standard input or, if a
 * pipe there has ended, asks on the controlling terminal. */
char *cli_ask (const char *prompt, GError **error);

/* Trusts `ca_file` or, for NULL, the one in the settings, beside the system's certificates. */
RelayConnector *cli_connector_new (const char *ca_file, GError **error);
