// Files: the tables are sheets, so this only says if bytes were missed.

modeScripts.files = {
  lead: (run) => (run.file_check?.note ? section("file-check", "File I/O", run.file_check.note) : null),
};
