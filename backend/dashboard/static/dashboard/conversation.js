// Keeps the reader's place while a conversation grows, and shows the words that were searched for.
let before;

document.addEventListener("htmx:beforeSwap", ({ detail: { target } }) => {
  const { scrollHeight, clientHeight } = document.documentElement;
  const next = target.matches(".load") ? target.nextElementSibling : null;
  before = {
    open: [...target.querySelectorAll("details[open]")].map((fold) => fold.id),
    following: target.matches(".tail") && scrollY > 0 && scrollY + clientHeight > scrollHeight - 80,
    anchor: next?.matches(".block") && { id: next.id, top: next.getBoundingClientRect().top },
  };
});

document.addEventListener("htmx:afterSwap", () => {
  if (!before) return;
  const { open, following, anchor } = before;
  before = null;
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  if (anchor) scrollBy(0, document.getElementById(anchor.id).getBoundingClientRect().top - anchor.top);
  if (following) scrollTo(0, document.documentElement.scrollHeight);
});

function rangesOf(words, within) {
  const ranges = [];
  const walker = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    for (const word of words) {
      for (let at = -1; ranges.length < 500 && (at = node.data.indexOf(word, at + 1)) >= 0; ) {
        ranges.push(new Range());
        ranges.at(-1).setStart(node, at);
        ranges.at(-1).setEnd(node, at + word.length);
      }
    }
  }
  return ranges;
}

// Tools name a message by its position, as in "#17".
if (/^#\d+$/.test(location.hash)) location.replace(`?start=${location.hash.slice(1)}`);

const target = document.querySelector(".block.target");
if (target) {
  const words = new URLSearchParams(location.search).getAll("mark").filter(Boolean);
  const ranges = rangesOf(words, target);
  CSS.highlights?.set("match", new Highlight(...ranges));
  target.scrollIntoView();
  const top = ranges[0]?.getBoundingClientRect().top;
  // Once the browser has made its own jump to the message.
  if (top > innerHeight * 0.8) {
    addEventListener("load", () => setTimeout(() => scrollBy(0, top - innerHeight / 3)));
  }
}

if (matchMedia("(max-width: 1100px)").matches) {
  for (const panel of document.querySelectorAll(".panel[open]")) panel.open = false;
}
