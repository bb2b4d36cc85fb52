#pragma once

#include <QAbstractTableModel>
#include <vector>

#include "core/tensor/summary.h"

namespace graphstep {

/// A row of statistics for each channel. Qt::UserRole gives the numbers, for sorting.
class ChannelTable : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void setChannels(std::vector<Statistics> channels);

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::vector<Statistics> channels_;
};

}  // namespace graphstep
