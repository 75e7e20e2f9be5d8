import { createHash } from "node:crypto";

// The only HTML that the server writes. No text of a user's or an agent's goes into it.

const HEAD = `<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>gz-ia</title>`;

export const pageDocument = (key: string): string => `${HEAD}
<meta name="key" content="${key}">
<link rel="icon" href="/page/icon.svg?key=${key}">
<link rel="stylesheet" href="/page/page.css?key=${key}">
<script type="module" src="/page/page.js?key=${key}"></script>
<div id="root"></div><noscript>This page needs JavaScript.</noscript>`;

const CODE_STYLE = `
html { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 22rem; margin: 22vh auto 0; padding: 0 1rem; text-align: center; }
h1 { font-size: 1.4rem; }
input, button { box-sizing: border-box; width: 100%; margin-top: 1rem; padding: .6rem; border-radius: 8px; font: inherit; }
input { border: 1px solid GrayText; font: 1.8rem ui-monospace, monospace; letter-spacing: .3em; text-align: center; }
button { border: 0; background: #4f46e5; color: white; font-weight: 600; cursor: pointer; }
[role=alert] { color: #e5484d; }`;

/** A reload comes with no token. The tab that has the key then gets a new link with it. */
const CODE_SCRIPT = `
const key = sessionStorage.getItem("key");
if (key) {
  document.documentElement.hidden = true;
  fetch("/link", { method: "POST", headers: { Authorization: "Bearer " + key } })
    .then(async (reply) => (reply.ok ? location.replace((await reply.text()) + location.hash) : Promise.reject()))
    .catch(() => (document.documentElement.hidden = false));
}`;

const policyHashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
export const CODE_STYLE_HASH = policyHashOf(CODE_STYLE);
export const CODE_SCRIPT_HASH = policyHashOf(CODE_SCRIPT);

const CODE_FORM = `<form method="post" action="/code">
<label>Type the code that <b>gz-ia web</b> shows in your terminal.
<input name="code" inputmode="numeric" autocomplete="off" pattern="[0-9 ]{6,7}" required autofocus></label>
<button>Open</button></form><p>Agents can reach this address too. The code keeps them out.</p>`;

const CODE_BODIES = {
  asking: CODE_FORM,
  wrong: `<p role="alert">That was not the code.</p>${CODE_FORM}`,
  spent:
    "<p>The code is used up. Open the link in your terminal, which also works once, or start <b>gz-ia web</b> again.</p>",
};

/** All that is shown without the secret. */
export const codeDocument = (state: keyof typeof CODE_BODIES): string =>
  `${HEAD}<style>${CODE_STYLE}</style><script>${CODE_SCRIPT}</script><main><h1>gz-ia</h1>${CODE_BODIES[state]}</main>`;
