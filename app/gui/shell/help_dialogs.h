#pragma once

class QMenuBar;
class QWidget;

namespace graphstep {

/// Lists the keys of every command in the menus, and those that have no menu entry.
void showShortcuts(const QMenuBar& menus, QWidget* parent);
void showAbout(QWidget* parent);

}  // namespace graphstep
