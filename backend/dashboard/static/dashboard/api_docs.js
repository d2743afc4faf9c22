const domNode = document.getElementById("docs");
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, validatorUrl: null, filter: true });

const root = document.documentElement;
const darkSystem = matchMedia("(prefers-color-scheme: dark)");
function followTheme() {
  const { theme } = root.dataset;
  root.classList.toggle("dark-mode", theme === "dark" || (theme === "system" && darkSystem.matches));
}
darkSystem.addEventListener("change", followTheme);
followTheme();
