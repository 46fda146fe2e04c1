const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/**
 * Stops the server if it runs.
 * @returns {Promise<void>}
 */
async function stopServer() {
  const stoppedClient = client;
  client = undefined;
  if (stoppedClient?.isRunning()) {
    await stoppedClient.dispose();
  }
}

/**
 * Starts the command in the setting bridle.path, in place of any running server.
 * @param {vscode.FileSystemWatcher} watcher reports changes to the files that are not open
 * @returns {Promise<void>}
 */
async function restartServer(watcher) {
  await stopServer();
  const command = vscode.workspace.getConfiguration("bridle").get("path", "bridle");
  const documentSelector = ["bridle", "bridle-flow", "bridle-scenarios"].flatMap((language) => [
    { language, scheme: "file" },
    { language, scheme: "untitled" },
  ]);
  client = new LanguageClient("bridle", "Bridle", { command, args: ["lsp"] }, { documentSelector, synchronize: { fileEvents: watcher } });
  try {
    await client.start();
  } catch (error) {
    void vscode.window.showErrorMessage(`"${command} lsp" did not start: ${error}. Put bridle on PATH, or set bridle.path.`);
  }
}

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Promise<void>}
 */
async function activate(context) {
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.{bridle,flow,scenarios}");
  context.subscriptions.push(
    watcher,
    vscode.commands.registerCommand("bridle.restartServer", () => restartServer(watcher)),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("bridle.path")) {
        await restartServer(watcher);
      }
    }),
  );
  await restartServer(watcher);
}

module.exports = { activate, deactivate: stopServer };
