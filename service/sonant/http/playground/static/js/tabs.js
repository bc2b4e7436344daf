// The tabs: arrow keys move between them, and the address remembers which is open. A panel that closes gets "leave".
import { byId } from "./dom.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
const panelName = (tab) => tab.getAttribute("aria-controls");

function open(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    const panel = byId(panelName(tab));
    if (!panel.hidden && tab !== chosen) panel.dispatchEvent(new Event("leave"));
    panel.hidden = tab !== chosen;
  }
}

export function setUpTabs() {
  const openByAddress = () => open(tabs.find((tab) => location.hash === `#/${panelName(tab)}`) ?? tabs[0]);
  tabs.forEach((tab, index) => {
    tab.onclick = () => {
      history.replaceState(null, "", `#/${panelName(tab)}`);
      open(tab);
    };
    tab.onkeydown = ({ key }) => {
      const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[key];
      if (next === undefined) return;
      tabs.at(next % tabs.length).focus();
      document.activeElement.click();
    };
  });
  addEventListener("hashchange", openByAddress);
  openByAddress();
}
