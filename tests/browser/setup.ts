import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';

const ROOT = path.resolve(__dirname, '..', '..');
export const BIN = path.join(ROOT, '.cache', 'browser');

/** Builds the CLI and the preview server, and starts the server on an empty lake. Returns the teardown. */
export default async function setup() {
  const build = ['build', '-tags', 'arrow_json_stdlib', '-ldflags', '-s -w', '-o', BIN + path.sep];
  execFileSync('go', [...build, './cmd/winnow', './tests/preview'], { cwd: ROOT, stdio: 'inherit' });

  const lake = mkdtempSync(path.join(tmpdir(), 'winnow-browser-'));
  const server = spawn(path.join(BIN, 'preview'), ['-lake', lake, '-addr', '127.0.0.1:0'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exit = once(server, 'exit');
  const [announcement] = await Promise.race([once(createInterface(server.stdout), 'line'), exit]);
  const url = /http:\S+/.exec(announcement)?.[0];
  if (!url) {
    throw new Error('the preview server did not start');
  }
  Object.assign(process.env, { WINNOW_TEST_LAKE: lake, WINNOW_TEST_URL: url });

  return async () => {
    server.kill();
    await exit;
    rmSync(lake, { recursive: true });
  };
}
