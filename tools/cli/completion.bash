# Bash completion for push-relay. Subcommands and options come from the command's own --help.
# shellcheck shell=bash

# Offers the lines of standard input that start with $1. Not compgen -W, which would expand them.
_push_relay_offer() {
  local line
  while IFS= read -r line; do
    [[ $line == "$1"* ]] && COMPREPLY+=("$(printf %q "$line")")
  done
  return 0
}

# The topics of the app that the line names, from the last column of its status.
_push_relay_topics() {
  local app=org.pushrelay.Command pattern=' --app[ =]+([^ ]+)'
  [[ ${COMP_WORDS[*]} =~ $pattern ]] && app=${BASH_REMATCH[1]}
  LC_ALL=C "$1" status --app "$app" 2>/dev/null | awk '
    NR == 1 { column = index($0, "TOPICS") }
    NR == 2 || /^        / { topic = substr($0, column); sub(/ \((denied|silenced)\)$/, "", topic); if (topic != "") print topic }'
}

_push_relay() {
  local program=${1/#\~\//$HOME/} word=$2 option=$3 subcommand=${COMP_WORDS[1]} help
  COMPREPLY=()

  if ((COMP_CWORD == 1)); then
    _push_relay_offer "$word" < <(LC_ALL=C "$program" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')
    return
  fi

  # Bash makes three words of --option=value.
  [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $word == = ]] && word=
  help=$(LC_ALL=C "$program" "$subcommand" --help 2>/dev/null)

  if [[ $option == --app ]]; then
    _push_relay_offer "$word" < <(LC_ALL=C "$program" status 2>/dev/null | awk '/^APP / { table = 1; next } table && /^[^ ]/ { print $1 }')
  elif [[ $option == --topic && $subcommand != send ]]; then
    _push_relay_offer "$word" < <(_push_relay_topics "$program")
  elif [[ $option == --factor ]]; then
    _push_relay_offer "$word" < <(printf '%s\n' totp email phone recovery-code)
  elif [[ $option == --priority ]]; then
    _push_relay_offer "$word" < <(printf '%s\n' high normal)
  elif [[ $option == --exec ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$word")
  elif [[ $option == --*-file ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -- "$word")
  elif [[ $help == *" $option="* ]]; then
    return
  elif [[ $subcommand == *subscribe && $word != -* ]]; then
    _push_relay_offer "$word" < <(_push_relay_topics "$program")
  else
    _push_relay_offer "$word" < <(sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help")
  fi
}

complete -F _push_relay push-relay
