import * as api from "./api.js";
import { byId } from "./dom.js";
import { setUpListen } from "./listen/panel.js";
import { setUpSearch, showWhetherIndexed } from "./search/panel.js";
import { setUpSpeak } from "./speak/panel.js";
import { setUpTabs } from "./tabs.js";

async function checkServer() {
  const show = (className, textContent) => Object.assign(byId("server"), { className, textContent });
  try {
    const { version, backend, index } = await api.json("health");
    show("ready", `Sonant ${version} on ${backend}`);
    showWhetherIndexed(index);
  } catch {
    show("absent", "The server does not answer");
  }
}

setUpTabs();
setUpSpeak();
setUpListen();
setUpSearch();
checkServer();
addEventListener("focus", checkServer);
