// While the page says that its search may change, fetch it again and swap in what is new.
const REFRESH_MS = 3000;

async function refresh() {
  if (!document.querySelector("[data-live]")) return;
  try {
    const reply = document.hidden ? null : await fetch(location.href);
    if (reply?.ok) {
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
      const shown = document.querySelector("main");
      if (fresh.innerHTML !== shown.innerHTML) shown.replaceWith(fresh);
    }
  } catch {
    // The service may be restarting; the next round tries again.
  }
  setTimeout(refresh, REFRESH_MS);
}

setTimeout(refresh, REFRESH_MS);
