// What every page shares. Pages work without it; text is only ever set as text.
const root = document.documentElement;
const TOAST_MS = 4000;

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

function remember(name, value) {
  document.cookie = `${name}=${encodeURIComponent(value)}; path=/; max-age=31536000; samesite=lax`;
}

let toastTimer;
function toast(text) {
  const box = document.getElementById("toast");
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), TOAST_MS);
}

// The server writes times in the cookie's zone; a first page is put right here.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone !== root.dataset.zone) {
  remember("zone", zone);
  for (const time of document.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const year = at.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time[time.title ? "title" : "textContent"] = at.toLocaleString("en-US", {
      year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23",
    });
  }
}

on("click", "[data-set-theme]", (button) => {
  remember("theme", (root.dataset.theme = button.dataset.setTheme));
  for (const each of button.parentElement.children) each.ariaPressed = each === button;
});

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Plain HTTP has no clipboard API.
  const field = Object.assign(document.createElement("textarea"), { value: text });
  (document.querySelector("dialog[open]") ?? document.body).append(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  if (!copied) throw new Error("refused");
}

on("click", "[data-copy], [data-copy-from]", async (button, event) => {
  event.preventDefault();
  button.closest(".menu")?.removeAttribute("open");
  try {
    let text = button.dataset.copy;
    if (text === undefined) {
      const response = await fetch(button.href, { headers: { "HX-Request": "true" } });
      text = await response.text();
      if (!response.ok) return toast(text);
    }
    await copy(text);
    toast("Copied");
  } catch {
    toast("That could not be copied. Open or select it, and copy it by hand.");
  }
});

const confirmed = new WeakSet();
document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const question = submitter?.dataset.confirm || form.dataset.confirm;
  if (!question || confirmed.delete(form)) return;
  event.preventDefault();
  event.stopPropagation();
  const dialog = document.getElementById("confirm");
  const yes = dialog.querySelector("[value=yes]");
  dialog.querySelector("p").textContent = question;
  yes.textContent = submitter?.textContent.trim() || "Confirm";
  yes.classList.toggle("danger", Boolean(submitter?.matches(".danger")));
  dialog.returnValue = "";
  dialog.onclose = () => {
    if (!dialog.returnValue) return;
    confirmed.add(form);
    form.requestSubmit(submitter);
  };
  dialog.showModal();
}, true);

on("click", "[data-dialog]", (opener, event) => {
  event.preventDefault();
  opener.closest(".menu")?.removeAttribute("open");
  document.getElementById(opener.dataset.dialog).showModal();
});
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "[data-back]", () => history.back());
on("click", "[data-href]", (element) => location.assign(element.dataset.href));
on("click", "dialog", (dialog, event) => event.target === dialog && dialog.close());
on("change", "form[data-submit-on-change]", (form) => form.requestSubmit());

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(event.target) && !event.target.closest("dialog")) menu.open = false;
  }
});
on("keydown", ".menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
document.body.append(tip);
document.addEventListener("pointermove", ({ target, clientX, clientY }) => {
  tip.hidden = !target.dataset?.tip;
  if (tip.hidden) return;
  tip.textContent = target.dataset.tip;
  tip.style.left = `${Math.min(clientX + 12, root.clientWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.max(clientY - tip.offsetHeight - 10, 4)}px`;
});

// Nothing is polled for a tab that nobody is looking at, or once access to it has ended.
on("htmx:beforeRequest", "[data-poll]", (poller, event) => {
  const isResting = document.hidden || poller.dataset.poll === "refused";
  if (event.target === poller && isResting) event.preventDefault();
});
document.addEventListener("htmx:responseError", ({ target, detail: { xhr } }) => {
  if ("poll" in target.dataset && xhr.status < 429) target.dataset.poll = "refused";
  const isSentence = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  toast(isSentence ? xhr.responseText : "That did not work. Reload the page and try again.");
});
document.addEventListener("htmx:sendError", () => toast("The server is not answering."));

// On a phone these lists scroll sideways.
for (const link of document.querySelectorAll("nav [aria-current]")) {
  link.parentElement.scrollLeft = link.offsetLeft - link.parentElement.clientWidth / 2;
}
