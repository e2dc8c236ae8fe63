// Gradio runs these files as one function of `element`, `props`, `trigger`, `upload` and `watch`.
// This one turns clicks and keys into actions for the server, which answers with new markup.

function act(action) {
  trigger("submit", action);
  if (action.do === "set" || action.do === "grid") {
    element.querySelector(".screen").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
}
const set = (controls) => act({ do: "set", controls });
const onShow = () => element.offsetParent !== null;

function on(type, selector, handle) {
  element.addEventListener(type, (event) => {
    const target = event.target.closest(selector);
    if (target) handle(target, event);
  });
}

on("click", "[data-act]:not([aria-disabled=true])", (button) => act(JSON.parse(button.dataset.act)));

on("change", "[data-sets]", (input) => {
  set({ [input.dataset.sets]: input.type === "color" ? input.value : Number(input.value) });
});

on("submit", "form", (form, event) => {
  event.preventDefault();
  set({ text: form.elements.text.value });
});

on("click", "[data-points]", (photo, event) => {
  set({ at: [event.offsetX / photo.clientWidth, event.offsetY / photo.clientHeight] });
});

const aim = { x: 50, y: 50 }; // in per cent of the photo
const ARROWS = { ArrowLeft: ["x", -5], ArrowRight: ["x", 5], ArrowUp: ["y", -5], ArrowDown: ["y", 5] };
on("keydown", ".aim", (_, event) => {
  if (!(event.key in ARROWS)) return;
  event.preventDefault();
  const [axis, step] = ARROWS[event.key];
  aim[axis] = Math.min(Math.max(aim[axis] + step, 5), 95);
  element.style.setProperty(`--aim-${axis}`, `${aim[axis]}%`);
});
on("click", ".aim", () => set({ at: [aim.x / 100, aim.y / 100] }));

document.addEventListener("keydown", (event) => {
  if (!onShow() || event.target.closest("dialog")) return;
  const typing = event.target.matches("textarea, input:not([type=range], [type=color])");
  if (event.key === "Escape") act({ do: "stop" });
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !typing) act({ do: "undo" });
});

setTimeout(() => act({ do: "open", share: new URLSearchParams(location.search).get("r") }));
