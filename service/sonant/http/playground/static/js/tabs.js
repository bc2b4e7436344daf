// The tabs: arrow keys move between them, and the address remembers which is open. A panel that closes gets "leave".
import { byId } from "./dom.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
const panelName = (tab) => tab.getAttribute("aria-controls");
const shownTabs = () => tabs.filter((tab) => !tab.hidden);

function open(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    const panel = byId(panelName(tab));
    if (!panel.hidden && tab !== chosen) panel.dispatchEvent(new Event("leave"));
    panel.hidden = tab !== chosen;
  }
}

const openByAddress = () => open(shownTabs().find((tab) => location.hash === `#/${panelName(tab)}`) ?? tabs[0]);

export function showTab(name, shown) {
  const tab = byId(`${name}-tab`);
  if (tab.hidden !== shown) return;
  tab.hidden = !shown;
  openByAddress();
}

export function setUpTabs() {
  for (const tab of tabs) {
    tab.onclick = () => {
      history.replaceState(null, "", `#/${panelName(tab)}`);
      open(tab);
    };
    tab.onkeydown = ({ key }) => {
      const shown = shownTabs();
      const index = shown.indexOf(tab);
      const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[key];
      if (next === undefined) return;
      shown.at(next % shown.length).focus();
      document.activeElement.click();
    };
  }
  addEventListener("hashchange", openByAddress);
  openByAddress();
}
